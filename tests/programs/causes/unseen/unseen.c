// SPDX-License-Identifier: GPL-2.0
/*
 * The rules of the root cause were not made from these crashes, so "make bench" counts them
 * apart.  If a rule is changed for one, move that to the folder above.
 */
#include <dirent.h>
#include <json-c/json.h>
#include <sys/socket.h>
#include <time.h>

#include "../causes.h"

struct node {
	struct node *next;
	const char *key;
	long count;
};

struct cache {
	struct node *buckets[8];
	struct node *newest;
	char *text;
	size_t used;
	int shards;
	void (*on_evict)(struct node *node);
	json_object *meta;
	DIR *folder;
};

static struct cache *volatile cache;

static APART struct node *insert(const char *key)
{
	struct node *node = malloc(sizeof(*node));
	struct node **bucket = &cache->buckets[strlen(key) % 8];

	*node = (struct node){ *bucket, key, 1 };
	return cache->newest = *bucket = node;
}

static APART void set_up(void)
{
	cache = calloc(1, sizeof(*cache));
	cache->shards = 4;
	cache->text = malloc(32);
	insert("one");
	insert("two");
	insert("three");
}

static APART long total(void)
{
	long sum = 0;

	for (int i = 0; i < 8; i++)
		for (const struct node *node = cache->buckets[i]; node; node = node->next)
			sum += node->count + node->key[0];
	return sum / cache->shards;
}

static APART void evict_newest(void)
{
	free(cache->newest); /* guilty: still_listed, evicted_by_thread */
	cache->newest = NULL;
}

SCENE(still_listed)
{
	set_up();
	evict_newest();
	sink = total();
}

SCENE(evicted_by_thread)
{
	set_up();
	in_thread(evict_newest, 0);
	chores(2);
	sink = total();
}

static APART void rename_key(struct node *node, const char *line)
{
	node->key = strchr(line, '='); /* guilty: no_separator */
	node->count = 0;
}

SCENE(no_separator)
{
	set_up();
	rename_key(cache->newest, "a line with no separator");
	chores(12);
	sink = total();
}

static APART void rebalance(void)
{
	cache->shards /= 8; /* guilty: rounded_to_zero, rounded_by_thread */
}

SCENE(rounded_to_zero)
{
	set_up();
	rebalance();
	chores(25);
	sink = total();
}

SCENE(rounded_by_thread)
{
	set_up();
	in_thread(rebalance, 1);
	sink = total();
}

static APART void grow(char **text)
{
	*text = realloc(*text, 4000); /* guilty: moved_by_realloc */
	sink = 0;
}

SCENE(moved_by_realloc)
{
	char *old;

	set_up();
	old = cache->text = malloc(500);
	sink = (long)malloc(500);
	grow(&cache->text);
	free(old);
	sink = 0;
}

static APART void wipe(struct cache *which)
{
	memset(&which->text, 0, 64); /* guilty: wiped_too_much */
	which->shards = 1;
}

static APART void count_eviction(struct node *node)
{
	sink += node->count;
}

SCENE(wiped_too_much)
{
	set_up();
	cache = realloc(cache, 2 * sizeof(*cache));
	cache->on_evict = count_eviction;
	wipe(cache);
	chores(5);
	cache->on_evict(cache->newest);
	sink = 0;
}

static APART void open_folder(const char *path)
{
	cache->folder = opendir(path); /* guilty: no_folder, no_folder_in_thread */
	cache->used = 0;
}

SCENE(no_folder)
{
	set_up();
	open_folder("/no/such/folder");
	chores(40);
	sink = (long)readdir(cache->folder);
}

static void open_spool(void)
{
	open_folder("/no/spool");
	chores(3);
}

SCENE(no_folder_in_thread)
{
	set_up();
	in_thread(open_spool, 1);
	sink = (long)readdir(cache->folder);
}

static APART int receive_offset(int socket)
{
	int offset = 0;

	if (recv(socket, &offset, sizeof(offset), 0) < 0) /* guilty: offset_from_peer */
		abort();
	return offset;
}

SCENE(offset_from_peer)
{
	int ends[2], offset = 0x7ff00000;

	set_up();
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    send(ends[1], &offset, sizeof(offset), 0) < 0)
		abort();
	cache->used = receive_offset(ends[0]);
	chores(6);
	cache->text[cache->used] = '\0';
}

static APART void drop_meta(void)
{
	json_object_put(cache->meta); /* guilty: json_put_early */
	sink = 0;
}

SCENE(json_put_early)
{
	set_up();
	cache->meta = json_tokener_parse("{\"name\": \"cache\", \"sizes\": [1, 2]}");
	drop_meta();
	sink = (long)json_object_to_json_string(cache->meta);
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct node *)a)->key, ((const struct node *)b)->key);
}

static APART void forget_key(struct node *node)
{
	node->key = NULL; /* guilty: null_in_sort */
	node->count = 0;
}

SCENE(null_in_sort)
{
	static struct node nodes[6];

	for (int i = 0; i < 6; i++)
		nodes[i].key = &"fedcba"[i];
	forget_key(&nodes[4]);
	qsort(nodes, 6, sizeof(nodes[0]), compare_keys);
	sink = 0;
}

static APART struct tm *parse_time(time_t seconds)
{
	return gmtime(&seconds); /* guilty: year_too_large */
}

SCENE(year_too_large)
{
	struct tm *time = parse_time((time_t)1 << 60);

	chores(3);
	sink = time->tm_year;
}

static APART void append(const char *text)
{
	strcat(cache->text, text); /* guilty: appended_over */
	sink = 0;
}

SCENE(appended_over)
{
	set_up();
	cache->text = calloc(1, 200);
	memset(cache->text, '#', 180);
	cache->buckets[0] = calloc(1, 200);
	cache->buckets[0]->key = "four";
	append("the first part, ");
	append("and a second part that does not fit at all");
	sink = total();
}

static APART void lose_cache(void)
{
	static struct cache *spare;

	cache = spare; /* guilty: copied_null */
}

SCENE(copied_null)
{
	set_up();
	lose_cache();
	chores(2);
	sink = total();
}
