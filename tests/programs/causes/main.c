// SPDX-License-Identifier: GPL-2.0
#include <semaphore.h>
#include <signal.h>

#include "causes.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern const struct scene __start_scenes[], __stop_scenes[];
volatile long sink;

struct line {
	struct line *next;
	char *text;
	unsigned long number;
};

void chores(int rounds)
{
	struct line *lines = NULL, *line;
	char text[64];

	for (int i = 0; i < rounds; i++) {
		snprintf(text, sizeof(text), "GET /page/%d?size=%lu", i * 7919 % 1000,
			 (unsigned long)sink);
		line = malloc(sizeof(*line));
		*line = (struct line){ lines, strdup(text),
				       strtoul(strrchr(text, '/') + 1, NULL, 10) };
		lines = line;
	}
	while ((line = lines)) {
		lines = line->next;
		sink = (long)(strlen(line->text) + line->number);
		free(line->text);
		free(line);
	}
}

struct errand {
	void (*work)(void);
	int exits;
	sem_t done;
};

static void *run_errand(void *argument)
{
	struct errand *errand = argument;
	int exits = errand->exits;

	errand->work();
	sem_post(&errand->done);
	while (!exits)
		pause();
	return NULL;
}

void in_thread(void (*work)(void), int exits)
{
	struct errand errand = { work, exits };
	pthread_t thread;

	sem_init(&errand.done, 0, 0);
	pthread_create(&thread, NULL, run_errand, &errand);
	sem_wait(&errand.done);
	if (exits)
		pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	for (const struct scene *scene = __start_scenes; scene < __stop_scenes; scene++) {
		if (argc < 2) {
			puts(scene->name);
		} else if (!strcmp(argv[1], scene->name)) {
			chores(2);
			/* A single-step begins here. */
			raise(SIGURG);
			scene->run();
		}
	}
	return argc > 1;
}
