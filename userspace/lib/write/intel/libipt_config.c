// SPDX-License-Identifier: GPL-2.0
/* Describing a recorded stream to libipt. */
#include "pt/config.h"
#include "write/intel/libipt_config.h"

static void configure_filters(const struct stream *stream, struct pt_conf_addr_filter *filters)
{
	u64 *const bounds[][2] = {
		{ &filters->addr0_a, &filters->addr0_b },
		{ &filters->addr1_a, &filters->addr1_b },
		{ &filters->addr2_a, &filters->addr2_b },
		{ &filters->addr3_a, &filters->addr3_b },
	};

	for (size_t i = 0; i < stream->filters.count && i < ARRAY_SIZE(bounds); i++) {
		const struct ptsnap_filter *filter = &stream->filters.items[i];

		if (!filter->size)
			continue;
		filters->config.addr_cfg |= (u64)(filter->action & 0xf) << (4 * i);
		*bounds[i][0] = filter->start;
		*bounds[i][1] = filter->start + filter->size - 1;
	}
}

void libipt_configure(struct pt_config *config, const struct recording *recording,
		      const struct stream *stream)
{
	const struct ptsnap_machine *machine = &recording->machine;

	pt_config_init(config);
	/* An empty trace's pointer is NULL, and must not be added to. */
	if (stream->trace.size) {
		config->begin = (u8 *)stream->trace.data;
		config->end = (u8 *)stream->trace.data + stream->trace.size;
	}
	config->cpu = (struct pt_cpu){ pcv_intel, machine->family, machine->model,
				       machine->stepping };
	pt_cpu_errata(&config->errata, &config->cpu);
	/*
	 * Erratum BDM70 occurs on models that libipt does not list.  Allowing for
	 * it is harmless.
	 */
	config->errata.bdm70 = 1;
	config->cpuid_0x15_eax = machine->cpuid_15_eax;
	config->cpuid_0x15_ebx = machine->cpuid_15_ebx;
	config->nom_freq = machine->nominal_ratio;
	config->mtc_freq = (stream->info.config & PT_CONFIG_MTC_PERIOD_BITS) >>
			   PT_CONFIG_MTC_PERIOD_SHIFT;
	configure_filters(stream, &config->addr_filter);
}
