// SPDX-License-Identifier: GPL-2.0
/*
 * The filter on seeded random runs of a program, a kernel and a guest.  libipt writes the trace and
 * reads the result, which is compared with what the program did.
 */
#include "base/alloc.h"
#include "encode.h"
#include "filter/filter.h"

#define SEEDS 256
#define TRACE_SIZE 30000
/* Each address of the program's is new, and says where in the truth it is. */
#define USER_AT(index) (0x7f0000000000 + (u64)(index)*0x1111)
#define KERNEL_AT(number) (0xffffffff81000000 + (number))
#define GUEST_AT 0x400000

enum side {
	USER,
	KERNEL,
	GUEST
};

enum item {
	NOT_TAKEN,
	TAKEN,
	ADDRESS,
	LEAVE
};

struct habits {
	bool long_tnt, defers_near, defers_crossings, overflows, switches_tables, has_guest;
};

struct run {
	struct habits habits;
	u64 seed;
	ARRAY(u8) truth;
	enum side side;
	struct pt_encoder *encoder;
	struct pt_packet_tnt tnt;
	ARRAY(u64) deferred;
	u64 last_address, size;
	u8 trace[TRACE_SIZE + 1000];
};

static u32 pick(struct run *run, u32 choices)
{
	return next_random(&run->seed) % choices;
}

static void put(struct run *run, struct pt_packet packet)
{
	assert_true(pt_enc_next(run->encoder, &packet) > 0);
	pt_enc_get_offset(run->encoder, &run->size);
}

static void put_address(struct run *run, enum pt_packet_type type, u64 address)
{
	u64 changed = address ^ run->last_address;

	put(run, (struct pt_packet){ type, .payload.ip = { changed >> 32 ? pt_ipc_sext_48 :
							   changed >> 16 ? pt_ipc_update_32 :
									   pt_ipc_update_16,
							   address } });
	run->last_address = address;
}

static void flush(struct run *run)
{
	if (run->tnt.bit_size)
		put(run, (struct pt_packet){ run->tnt.bit_size > 6 ? ppt_tnt_64 : ppt_tnt_8,
					     .payload.tnt = run->tnt });
	array_for_each(address, &run->deferred)
		put_address(run, ppt_tip, *address);
	run->tnt = (struct pt_packet_tnt){};
	run->deferred.count = 0;
}

static void send(struct run *run, struct pt_packet packet)
{
	flush(run);
	put(run, packet);
}

static u64 new_address(struct run *run)
{
	if (run->side != USER)
		return (run->side == KERNEL ? KERNEL_AT(0) : GUEST_AT) + pick(run, 1 << 20);
	*array_push(&run->truth) = ADDRESS;
	return USER_AT(run->truth.count - 1);
}

static void send_fup(struct run *run)
{
	flush(run);
	put_address(run, ppt_fup, new_address(run));
}

static void jump(struct run *run, bool may_defer)
{
	*array_push(&run->deferred) = new_address(run);
	if (!may_defer || !run->tnt.bit_size)
		flush(run);
}

static void branch(struct run *run)
{
	bool taken = pick(run, 2);

	if (run->side == USER)
		*array_push(&run->truth) = taken;
	run->tnt.payload = run->tnt.payload << 1 | taken;
	if (++run->tnt.bit_size == (run->habits.long_tnt ? 47 : 6))
		flush(run);
}

static void send_pip(struct run *run)
{
	send(run, (struct pt_packet)WITH(pip, pip, 0x12345000, run->side == GUEST));
}

static void send_psb(struct run *run)
{
	send(run, (struct pt_packet)BARE(psb));
	run->last_address = 0;
	put(run, (struct pt_packet)MODE(exec, .csl = 1));
	send_fup(run);
	send_pip(run);
	put(run, (struct pt_packet)WITH(vmcs, vmcs, 0x54321000));
	put(run, (struct pt_packet)WITH(tsc, tsc, 1000 + run->size));
	put(run, (struct pt_packet)BARE(psbend));
}

static void cross(struct run *run)
{
	enum side from = run->side;

	if (from == GUEST || (from == USER && pick(run, 2)))
		send_fup(run);
	if (from == USER)
		*array_push(&run->truth) = LEAVE;
	run->side = from != KERNEL ? KERNEL : run->habits.has_guest && !pick(run, 8) ? GUEST : USER;
	if (from == GUEST || run->side == GUEST)
		send_pip(run);
	jump(run, run->habits.defers_crossings);
	if (run->habits.switches_tables && run->side == KERNEL)
		send_pip(run);
}

/* What was waiting is lost, in whole or in part, and so are a few steps. */
static void overflow(struct run *run)
{
	run->deferred.count = 0;
	if (pick(run, 2))
		flush(run);
	run->tnt = (struct pt_packet_tnt){};
	put(run, (struct pt_packet)BARE(ovf));
	*array_push(&run->truth) = LEAVE;
	run->side = pick(run, run->habits.has_guest ? 3 : 2);
	run->last_address = 0;
	send_fup(run);
}

static struct run *make_run(u64 seed, struct habits habits)
{
	struct run *run = xzalloc(sizeof(*run));
	struct pt_config config = { sizeof(config), run->trace, run->trace + sizeof(run->trace) };

	run->habits = habits;
	run->seed = seed;
	run->side = KERNEL;
	run->encoder = pt_alloc_encoder(&config);
	for (send_psb(run); run->size < TRACE_SIZE || run->side != KERNEL;) {
		u32 chance = pick(run, 1000);

		if (chance < 860)
			branch(run);
		else if (chance < 950)
			jump(run, habits.defers_near && pick(run, 4));
		else if (chance < 985)
			cross(run);
		else if (chance < 994)
			send(run, (struct pt_packet)WITH(mtc, mtc, chance & 0xff));
		else if (chance < 999)
			send_psb(run);
		else if (habits.overflows)
			overflow(run);
	}
	send_fup(run);
	put(run, (struct pt_packet)DISABLE);
	pt_free_encoder(run->encoder);
	free(run->deferred.items);
	return run;
}

static void free_run(struct run *run)
{
	free(run->truth.items);
	free(run);
}

/* How far the result has got through the truth.  A deferred TIP puts the bits ahead. */
struct reading {
	const struct run *run;
	size_t bits, addresses;
	bool is_on, in_gap;
	size_t shown, gaps;
};

/* Returns the next bit, or else address, of the present visit to user mode; or LEAVE. */
static size_t next_item(const struct reading *reading, size_t from, bool is_bit)
{
	const u8 *truth = reading->run->truth.items;

	while (truth[from] != LEAVE && (truth[from] <= TAKEN) != is_bit)
		from++;
	return from;
}

static void read_bits(struct reading *reading, struct pt_packet_tnt tnt)
{
	assert_true(reading->is_on);
	for (int bit = tnt.bit_size - 1; bit >= 0; bit--, reading->shown++) {
		reading->bits = next_item(reading, reading->bits, true);
		assert_int_equal(reading->run->truth.items[reading->bits++],
				 tnt.payload >> bit & 1);
	}
}

static void read_address(struct reading *reading, enum pt_packet_type type, u64 address)
{
	size_t index = (address - USER_AT(0)) / (USER_AT(1) - USER_AT(0));

	assert_in_range(index, reading->addresses, reading->run->truth.count - 1);
	assert_int_equal(address, USER_AT(index));
	if (reading->is_on)
		assert_int_equal(index, next_item(reading, reading->addresses, false));
	else if (!reading->in_gap)
		assert_int_equal(index, reading->addresses);
	if (reading->is_on && type == ppt_fup)
		assert_true(reading->bits <= index + 1 &&
			    next_item(reading, reading->bits, true) > index);
	if (!reading->is_on)
		reading->bits = index;
	reading->addresses = index + 1;
	reading->is_on = true;
	reading->in_gap = false;
	reading->shown++;
}

static void read_disable(struct reading *reading)
{
	size_t end = next_item(reading, reading->addresses, false);

	assert_true(reading->is_on);
	assert_int_equal(reading->run->truth.items[end], LEAVE);
	assert_int_equal(next_item(reading, reading->bits, true), end);
	reading->addresses = end + 1;
	reading->is_on = false;
	reading->shown++;
}

static void read_packet(struct reading *reading, const struct pt_packet *packet, u64 *last)
{
	static const u64 masks[] = { [pt_ipc_update_16] = 0xffff,
				     [pt_ipc_update_32] = 0xffffffff,
				     [pt_ipc_sext_48] = UINT64_MAX };

	if (packet->type == ppt_tnt_8 || packet->type == ppt_tnt_64) {
		read_bits(reading, packet->payload.tnt);
	} else if (packet->type == ppt_tip || packet->type == ppt_fup ||
		   packet->type == ppt_tip_pge) {
		assert_in_range(packet->payload.ip.ipc, pt_ipc_update_16, pt_ipc_sext_48);
		*last = (*last & ~masks[packet->payload.ip.ipc]) | packet->payload.ip.ip;
		read_address(reading, packet->type, *last);
	} else if (packet->type == ppt_tip_pgd) {
		assert_int_equal(packet->payload.ip.ipc, pt_ipc_suppressed);
		read_disable(reading);
	} else if (packet->type == ppt_ovf) {
		reading->is_on = false;
		reading->in_gap = true;
		reading->gaps++;
		*last = 0;
	} else if (packet->type == ppt_psb) {
		*last = 0;
	} else {
		assert_true(packet->type == ppt_psbend || packet->type == ppt_mode ||
			    packet->type == ppt_tsc || packet->type == ppt_mtc);
	}
}

/* Filter the run as the module does, after learning from it, and check all that comes out. */
static struct reading filter_and_read(const struct run *run, struct pts_filter_input input)
{
	static u8 out[PTS_FILTER_ROOM(sizeof(run->trace))];
	struct pts_filter_result result;
	struct reading reading = { run };
	struct pt_packet_decoder *decoder;
	struct pt_packet packet;
	u64 last = 0;
	int status;

	input.trace = run->trace;
	input.size = run->size;
	input.seen = pts_filter(&input, out, sizeof(out)).seen;
	assert_false(run->habits.defers_crossings && pts_crossings_are_prompt(&input.seen));
	result = pts_filter(&input, out, sizeof(out));
	reading.in_gap = !result.is_whole;
	if (!result.size)
		return reading;

	decoder = pt_pkt_alloc_decoder(
		&(struct pt_config){ sizeof(struct pt_config), out, out + result.size });
	assert_int_equal(pt_pkt_sync_set(decoder, 0), 0);
	while ((status = pt_pkt_next(decoder, &packet, sizeof(packet))) > 0)
		read_packet(&reading, &packet, &last);
	assert_int_equal(status, -pte_eos);
	assert_true(reading.in_gap || reading.addresses + 1 >= run->truth.count);
	pt_pkt_free_decoder(decoder);
	return reading;
}

static const struct pts_filter_input any_time = { .last_tsc = PTS_TSC_BITS };

static void whatever_the_processor_does_only_the_programs_flow_comes_out(void **state UNUSED)
{
	size_t shown = 0, happened = 0;

	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct run *run = make_run(seed, (struct habits){ seed & 1, seed & 2, seed & 4,
								  seed & 8, seed & 16, seed & 32 });

		shown += filter_and_read(run, any_time).shown;
		happened += run->truth.count;
		free_run(run);
	}
	assert_in_range(shown, happened / 2, happened);
}

static void nothing_is_lost_once_crossings_are_seen_to_be_prompt(void **state UNUSED)
{
	for (u64 seed = 0; seed < SEEDS / 8; seed++) {
		struct run *run = make_run(seed, (struct habits){ seed & 1, seed & 2,
								  .switches_tables = seed & 4 });
		struct reading reading = filter_and_read(run, any_time);

		assert_int_equal(reading.gaps, 0);
		assert_int_equal(reading.shown, run->truth.count);
		free_run(run);
	}
}

/* A PSB+ is dated by its offset here, so this leaves the middle third. */
static void periods_from_another_time_are_left_out(void **state UNUSED)
{
	struct run *run = make_run(1, (struct habits){});
	struct reading third =
		filter_and_read(run,
				(struct pts_filter_input){ .first_tsc = 1000 + TRACE_SIZE / 3,
							   .last_tsc = 1000 + TRACE_SIZE / 3 * 2 });

	assert_in_range(third.shown, run->truth.count / 4, run->truth.count * 2 / 5);
	assert_in_range(third.addresses, run->truth.count * 3 / 5, run->truth.count * 3 / 4);
	assert_int_equal(filter_and_read(run, (struct pts_filter_input){ .last_tsc = 999 }).shown,
			 0);
	free_run(run);
}

/* The filter's result for the packets, in a buffer that the next call overwrites. */
static struct bytes filtered(struct pt_config config, bool keep_kernel)
{
	static u8 out[1000];
	const struct pts_filter_input input = { config.begin, config.end - config.begin, 0,
						PTS_TSC_BITS, keep_kernel };

	return (struct bytes){ out, pts_filter(&input, out, sizeof(out)).size };
}

static void assert_packets(struct bytes got, struct pt_config expected)
{
	assert_int_equal(got.size, expected.end - expected.begin);
	assert_memory_equal(got.data, expected.begin, got.size);
}

#define NEAR(kind, address) WITH(kind, ip, pt_ipc_update_16, address)
#define IN_KERNEL BARE(psb), MODE(exec, .csl = 1), TO(fup, KERNEL_AT(0)), BARE(psbend)

static void a_program_keeps_its_mode_and_its_transactions(void **state UNUSED)
{
	struct bytes got =
		filtered(ENCODE(IN_KERNEL, MODE(tsx, .intx = 1), TO(fup, KERNEL_AT(1)),
				MODE(exec, .csd = 1), TO(tip, BASE), MODE(tsx, .intx = 1),
				TO(fup, BASE + 1), MODE(tsx, .abrt = 1), TO(fup, BASE + 2),
				TO(tip, BASE + 3), MODE(exec, .csl = 1), TO(tip, KERNEL_AT(2))),
			 false);

	assert_packets(got, ENCODE(BARE(psb), BARE(psbend), MODE(exec, .csd = 1), TO(tip_pge, BASE),
				   MODE(tsx, .intx = 1), NEAR(fup, BASE + 1), MODE(tsx, .abrt = 1),
				   NEAR(fup, BASE + 2), NEAR(tip, BASE + 3), DISABLE));
}

/* A program could otherwise tell a right guess of the kernel's entry point from a wrong one. */
static void an_address_in_the_kernels_half_is_never_written(void **state UNUSED)
{
	struct bytes got = filtered(ENCODE(HEADER, TO(tip, KERNEL_AT(5)), TO(fup, KERNEL_AT(5)),
					   TO(tip, KERNEL_AT(6))),
				    false);

	assert_packets(got, ENCODE(HEADER, DISABLE));
}

static void time_with_the_trace_off_is_a_gap(void **state UNUSED)
{
	struct bytes got = filtered(ENCODE(HEADER, TO(tip, KERNEL_AT(0)), TO(fup, KERNEL_AT(1)),
					   DISABLE, TO(tip_pge, KERNEL_AT(2)), TO(tip, BASE + 1)),
				    false);

	assert_packets(got, ENCODE(HEADER, DISABLE, BARE(ovf), MODE(exec, .csl = 1),
				   TO(tip_pge, BASE + 1)));
}

static void an_unknown_packet_costs_all_up_to_the_next_psb(void **state UNUSED)
{
	struct bytes got =
		filtered(ENCODE(HEADER, WITH(ptw, ptw, 0x1234), TO(tip, BASE + 1), HEADER), false);

	assert_packets(got, ENCODE(HEADER, BARE(ovf), HEADER));
}

static void the_kernels_trace_keeps_a_call_through_null(void **state UNUSED)
{
	struct bytes got = filtered(ENCODE(IN_KERNEL, TO(tip, BASE), TO(tip, KERNEL_AT(1)),
					   TO(tip, 0), TO(fup, 0), TO(tip, KERNEL_AT(2))),
				    true);

	assert_packets(got, ENCODE(IN_KERNEL, DISABLE, NEAR(tip_pge, 1), TO(tip, 0), NEAR(fup, 0),
				   TO(tip, KERNEL_AT(2))));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whatever_the_processor_does_only_the_programs_flow_comes_out),
		cmocka_unit_test(nothing_is_lost_once_crossings_are_seen_to_be_prompt),
		cmocka_unit_test(periods_from_another_time_are_left_out),
		cmocka_unit_test(a_program_keeps_its_mode_and_its_transactions),
		cmocka_unit_test(an_address_in_the_kernels_half_is_never_written),
		cmocka_unit_test(time_with_the_trace_off_is_a_gap),
		cmocka_unit_test(an_unknown_packet_costs_all_up_to_the_next_psb),
		cmocka_unit_test(the_kernels_trace_keeps_a_call_through_null),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
