// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fnmatch.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/message.h"
#include "instance.h"
#include "persistent.h"
#include "unsaved_events.h"

bool instance_exists(void)
{
	struct tracefs_instance *instance = tracefs_instance_exists(INSTANCE_NAME) ?
						    tracefs_instance_alloc(NULL, INSTANCE_NAME) :
						    NULL;
	bool exists = instance && (!persistent_is(instance) || persistent_is_in_use(instance));

	tracefs_instance_free(instance);
	return exists;
}

/* Match @event, which is SYSTEM:EVENT.  A pattern with no colon may match either half. */
static bool matches(const char *pattern, const char *event)
{
	const char *colon = strchr(event, ':');
	char *system;
	bool found;

	if (strchr(pattern, ':') || !colon)
		return !fnmatch(pattern, event, 0);
	system = xstrndup(event, colon - event);
	found = !fnmatch(pattern, system, 0) || !fnmatch(pattern, colon + 1, 0);
	free(system);
	return found;
}

/*
 * Add to @chosen the lines of @available that match, splitting it in place.  Complains and
 * returns false if a pattern matches none.
 */
static bool choose(const struct patterns *patterns, char *available, struct patterns *chosen)
{
	struct patterns events = {};
	bool found = true;

	for (char *line; (line = strsep(&available, "\n"));)
		if (*line)
			*array_push(&events.all) = line;
	array_for_each(pattern, &patterns->all) {
		size_t before = chosen->all.count;

		array_for_each(event, &events.all)
			if (matches(*pattern, *event))
				*array_push(&chosen->all) = *event;
		if (chosen->all.count > before)
			continue;
		complain("no event matches '%s'; %s/available_events lists them", *pattern,
			 tracefs_tracing_dir());
		found = false;
	}
	free(events.all.items);
	return found;
}

static bool enable(const struct patterns *events)
{
	struct tracefs_instance *instance = tracefs_instance_create(INSTANCE_NAME);
	size_t refused = 0;

	if (!instance) {
		complain("cannot make the ftrace instance " INSTANCE_NAME ": %m; %s",
			 errno == ENOMEM ? "free some memory" : "run as root");
		return false;
	}
	if (!persistent_take_over(instance)) {
		tracefs_instance_free(instance);
		return false;
	}
	/* An instance that was removed by hand may have left some. */
	if (tracefs_instance_is_new(instance))
		unsaved_forget();
	array_for_each(event, &events->all) {
		if (tracefs_instance_file_append(instance, "set_event", *event) > 0)
			continue;
		complain("the kernel will not trace %s: %m", *event);
		refused++;
	}
	/* Turn tracing on, since a panic or a warning may have turned it off. */
	if (refused < events->all.count)
		tracefs_trace_on(instance);
	else if (tracefs_instance_is_new(instance))
		tracefs_instance_destroy(instance);
	tracefs_instance_free(instance);
	return refused < events->all.count;
}

bool instance_start(const struct patterns *patterns)
{
	char *available = tracefs_instance_file_read(NULL, "available_events", NULL);
	struct patterns chosen = {};
	bool started;

	if (!available) {
		complain("cannot use ftrace: %s",
			 geteuid() ? "only root may; run as root" :
				     "the kernel has no event tracing, or is locked down");
		return false;
	}
	started = choose(patterns, available, &chosen) && enable(&chosen);
	free(chosen.all.items);
	free(available);
	return started;
}

bool instance_remove(void)
{
	struct tracefs_instance *instance = tracefs_instance_alloc(NULL, INSTANCE_NAME);
	bool removed = instance && (persistent_is(instance) ? persistent_stop(instance) :
							      !tracefs_instance_destroy(instance));

	if (removed)
		unsaved_forget();
	else
		complain("cannot remove the ftrace instance " INSTANCE_NAME ": %m; %s",
			 errno == EBUSY ? "close its files first" : "run as root");
	tracefs_instance_free(instance);
	return removed;
}

size_t instance_count_events(void)
{
	struct tracefs_instance *instance = tracefs_instance_alloc(NULL, INSTANCE_NAME);
	char *list = instance ? tracefs_instance_file_read(instance, "set_event", NULL) : NULL;
	size_t count = 0;

	for (const char *letter = list; letter && *letter; letter++)
		count += *letter == '\n';
	free(list);
	tracefs_instance_free(instance);
	return count;
}
