// SPDX-License-Identifier: GPL-2.0
/* A bad value is made in one place, and used in another. */
#include <assert.h>
#include <signal.h>
#include <sys/mman.h>

#include "causes.h"

struct route {
	const char *prefix;
	int port;
};

struct request {
	int id;
	const struct route *route;
	FILE *log;
	char *map;
	long (*reply)(struct request *request);
	int weight;
	unsigned int slot;
};

static const struct route routes[] = { { "/api", 8080 }, { "/static", 8081 } };
static int tokens = 3;
static long hits[16];

static APART const struct route *find_route(const char *path)
{
	if (!*path) {
		sink = 1;
		return NULL;
	}
	if (--tokens < 0) { /* guilty: null_result, handled */
		sink = 2;
		return NULL; /* guilty: null_result, handled */
	}
	return &routes[path[1] == 's'];
}

static APART void accept_request(struct request *request, const char *path)
{
	request->route = find_route(path);
	request->id++;
}

static APART int forward(const struct request *request)
{
	return request->route->port + request->id;
}

SCENE(null_result)
{
	struct request *request = calloc(1, sizeof(*request));

	for (;;) {
		accept_request(request, "/api/users");
		chores(3);
		sink = forward(request);
	}
}

static void write_log(int number)
{
	chores(3000);
	signal(number, SIG_DFL);
	raise(number);
}

SCENE(handled)
{
	signal(SIGSEGV, write_log);
	scene_null_result();
}

static APART void open_log(struct request *request)
{
	request->log = fopen("/nonexistent/log", "a"); /* guilty: failed_open */
	request->id = 1;
}

SCENE(failed_open)
{
	struct request *request = calloc(1, sizeof(*request));

	open_log(request);
	chores(5);
	fputs("started\n", request->log);
	sink = 0;
}

static APART void map_file(struct request *request)
{
	request->map = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, -1, 0); /* guilty: failed_map */
	request->id = 1;
}

SCENE(failed_map)
{
	struct request *request = calloc(1, sizeof(*request));

	map_file(request);
	chores(5);
	sink = *(volatile long *)request->map;
}

static APART void cancel(struct request *request)
{
	request->reply = NULL; /* guilty: null_callback */
	sink = 0;
}

static APART long reply_ok(struct request *request)
{
	return request->id;
}

SCENE(null_callback)
{
	struct request *request = calloc(1, sizeof(*request));

	request->reply = reply_ok;
	sink = request->reply(request);
	cancel(request);
	chores(20);
	sink = request->reply(request);
}

static APART void set_route(struct request *request, const struct route *route)
{
	request->route = route;
	request->id++;
}

static APART const struct route *route_of(const struct request *request)
{
	return request->route;
}

static APART void reset(struct request *request)
{
	set_route(request, NULL); /* guilty: null_argument */
	sink = 0;
}

SCENE(null_argument)
{
	struct request *request = calloc(1, sizeof(*request));

	set_route(request, routes);
	reset(request);
	chores(4);
	sink = route_of(request)->port;
}

static APART void drain(struct request *request, int done)
{
	request->weight -= done; /* guilty: zero_divisor */
}

SCENE(zero_divisor)
{
	struct request *request = calloc(1, sizeof(*request));

	for (request->weight = 12;; chores(2)) {
		drain(request, 4);
		chores(2);
		sink = 1000 / *(volatile int *)&request->weight;
	}
}

static APART void parse_slot(struct request *request, const char *text)
{
	request->slot = strtoul(text, NULL, 10); /* guilty: parsed_index */
	request->id++;
}

static APART void count_hit(const struct request *request)
{
	hits[request->slot]++;
}

SCENE(parsed_index)
{
	struct request *request = calloc(1, sizeof(*request));

	parse_slot(request, "900000000");
	chores(6);
	count_hit(request);
	sink = hits[1];
}

static APART unsigned int body_length(unsigned int total, unsigned int header)
{
	return total - header; /* guilty: negative_length */
}

SCENE(negative_length)
{
	char *from = calloc(1, 64), *to = malloc(64);
	size_t length = body_length(10, 12);

	chores(2);
	memcpy(to, from, length);
	sink = *(volatile char *)to;
}

static APART void release(struct request *request)
{
	assert(request->weight > 0);
	request->weight--; /* guilty: failed_assert */
}

SCENE(failed_assert)
{
	struct request *request = calloc(1, sizeof(*request));

	request->weight = 1;
	release(request);
	chores(3);
	release(request);
	sink = 0;
}

SCENE(never_set)
{
	struct request *request = calloc(1, 4000);

	chores(3);
	sink = forward(request);
}

SCENE(runs_off_the_end)
{
	volatile char *page = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	munmap((char *)page + 4096, 4096);
	for (page += 4000; !*page; page++)
		sink++;
}

/* This loop has no branch that a trace records, so its rounds cannot be counted. */
SCENE(silent_loop)
{
	volatile char *page = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect((char *)page + 4096, 4096, PROT_NONE);
	for (page += 4000;; page++)
		sink += *page;
}

static APART void expect_kind(int tagged)
{
	assert((tagged & 15) == 4);
}

/* The mask is part of the check, and makes nothing bad. */
SCENE(masked_check)
{
	expect_kind((int)sink | 7);
	sink = 0;
}
