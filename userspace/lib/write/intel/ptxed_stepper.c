// SPDX-License-Identifier: GPL-2.0
#include "base/alloc.h"
#include "write/intel/ptxed_stepper.h"

#define EITHER(stepper, verb, ...)                                             \
	((stepper)->blocks ? pt_blk_##verb((stepper)->blocks, ##__VA_ARGS__) : \
			     pt_insn_##verb((stepper)->instructions, ##__VA_ARGS__))

void stepper_open(struct stepper *stepper, const struct pt_config *config, struct pt_image *image,
		  bool by_block)
{
	*stepper = (struct stepper){};
	if (by_block)
		stepper->blocks = must(pt_blk_alloc_decoder(config));
	else
		stepper->instructions = must(pt_insn_alloc_decoder(config));
	EITHER(stepper, set_image, image);
}

void stepper_close(struct stepper *stepper)
{
	EITHER(stepper, free_decoder);
}

int stepper_sync(struct stepper *stepper)
{
	return EITHER(stepper, sync_forward);
}

int stepper_event(struct stepper *stepper, struct pt_event *event)
{
	return EITHER(stepper, event, event, sizeof(*event));
}

int stepper_next(struct stepper *stepper, struct pt_block *block)
{
	struct pt_insn instruction = {};
	int status;

	*block = (struct pt_block){};
	if (stepper->blocks)
		return pt_blk_next(stepper->blocks, block, sizeof(*block));

	status = pt_insn_next(stepper->instructions, &instruction, sizeof(instruction));
	*block = (struct pt_block){
		.ip = instruction.ip,
		.end_ip = instruction.ip,
		.isid = instruction.isid,
		.mode = instruction.mode,
		.iclass = instruction.iclass,
		.ninsn = instruction.iclass != ptic_error,
		.size = instruction.size,
		.speculative = instruction.speculative,
		.truncated = true,
	};
	memcpy(block->raw, instruction.raw, sizeof(block->raw));
	return status;
}

u64 stepper_offset(const struct stepper *stepper)
{
	u64 offset;

	return EITHER(stepper, get_offset, &offset) < 0 ? 0 : offset;
}

bool stepper_tsc(const struct stepper *stepper, u64 *tsc)
{
	return EITHER(stepper, time, tsc, NULL, NULL) >= 0;
}
