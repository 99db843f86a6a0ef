// SPDX-License-Identifier: GPL-2.0
/* Memory is freed too early, or overwritten. */
#include "causes.h"

struct totals {
	long bytes;
};

struct client {
	struct totals *totals;
	char name[16];
	struct totals *shared;
	long history[4];
	void (*notify)(void);
};

static struct totals everybody;

static APART struct client *connect_client(void)
{
	struct client *client = calloc(1, sizeof(*client));

	client->totals = client->shared = &everybody;
	return client;
}

static APART void time_out(struct client *client)
{
	free(client); /* guilty: use_after_free, double_free, reused_block */
	sink = 0;
}

static APART void account(struct client *client)
{
	client->totals->bytes++;
}

SCENE(use_after_free)
{
	struct client *client = connect_client();

	account(client);
	time_out(client);
	chores(10);
	account(client);
	sink = 0;
}

static APART char *remember_name(void)
{
	char *name = malloc(sizeof(struct client));

	memset(name, 'n', sizeof(struct client));
	return name;
}

SCENE(reused_block)
{
	struct client *client = connect_client();

	time_out(client);
	sink = (long)remember_name();
	chores(3);
	account(client);
	sink = 0;
}

/* No value is followed through floating point. */
static APART long blur(long number)
{
	volatile double copy = (double)number;

	return (long)copy;
}

static struct client *earlier_client;

/* The block's first free, which is innocent, has the best known argument. */
SCENE(freed_by_whom)
{
	long client;

	earlier_client = connect_client();
	free(earlier_client);
	client = blur((long)malloc(blur(sizeof(struct client))));
	free((void *)blur(client)); /* guilty: freed_by_whom */
	chores(1);
	memset((void *)blur((long)malloc(blur(sizeof(struct client)))), 'n', sizeof(void *));
	account((void *)blur(client));
	sink = 0;
}

static APART void disconnect(struct client *client)
{
	free(client);
	sink = 1;
}

SCENE(double_free)
{
	struct client *client = connect_client();

	time_out(client);
	chores(10);
	disconnect(client);
	sink = 0;
}

static APART void rename_client(char *name, const char *text)
{
	strcpy(name, text); /* guilty: long_name, smashed_return */
	sink = 0;
}

SCENE(long_name)
{
	struct client *client = connect_client();

	rename_client(client->name, "a name that is far too long");
	chores(5);
	((volatile struct client *)client)->shared->bytes++;
}

static APART int greet(const char *text)
{
	char name[16];

	rename_client(name, text);
	chores(5);
	return name[0];
}

SCENE(smashed_return)
{
	sink = greet("short");
	sink = greet("a name that runs on over the return address");
}

static APART void record(struct client *client, int count, long size)
{
	volatile long *history = client->history;

	for (int i = 0; i <= count; i++)
		history[i] = size; /* guilty: one_too_many */
}

static void ignore(void)
{
}

SCENE(one_too_many)
{
	struct client *client = connect_client();

	client->notify = ignore;
	record(client, 4, 150000);
	chores(5);
	((volatile struct client *)client)->notify();
	sink = 0;
}

static APART void fill(char *block, size_t size)
{
	memset(block, '-', size); /* guilty: heap_overflow */
	sink = 0;
}

SCENE(heap_overflow)
{
	char *first = malloc(2000), *second = malloc(2000);

	sink = (long)malloc(2000);
	fill(first, 2016);
	chores(2);
	disconnect((struct client *)second);
	sink = 0;
}

SCENE(free_of_a_member)
{
	struct client *client = connect_client();

	rename_client(client->name, "member");
	client->shared = NULL;
	disconnect((struct client *)client->history);
	sink = 0;
}

static APART void read_line(int file, char *line)
{
	if (read(file, line, 200) < 0) /* guilty: read_over_the_stack */
		abort();
}

static APART int first_letter(int file)
{
	char line[24];

	read_line(file, line);
	return line[0];
}

SCENE(read_over_the_stack)
{
	char text[120];
	int ends[2];

	memset(text, 'x', sizeof(text));
	if (pipe(ends) || write(ends[1], text, sizeof(text)) < 0)
		abort();
	sink = first_letter(ends[0]);
}
