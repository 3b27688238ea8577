/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Assertions, bounded waits and threads. Any failure ends the program. */
#ifndef CHECK_H
#define CHECK_H

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#define WAIT_SECONDS	60
#define EAGER_TRIES	50

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

#define fail(format, ...) \
	errx(1, "%s:%d: " format, __FILE_NAME__, __LINE__, __VA_ARGS__)

#define require(condition) \
	do { \
		if (!(condition)) \
			fail("not true: %s", #condition); \
	} while (0)

#define require_equal(actual, expected) \
	do { \
		long long actual_ = (actual), expected_ = (expected); \
		if (actual_ != expected_) \
			fail("%s is %lld, not %lld", #actual, actual_, expected_); \
	} while (0)

/* Stops spinning after a while, because the model needs a host CPU too. */
#define wait_until(condition) \
	do { \
		time_t deadline_ = time(NULL) + WAIT_SECONDS; \
		for (int tries_ = 0; !(condition); tries_++) { \
			if (time(NULL) > deadline_) \
				fail("timed out waiting for: %s", #condition); \
			if (tries_ < EAGER_TRIES) \
				sched_yield(); \
			else \
				usleep(100); \
		} \
	} while (0)

static inline double seconds_on(clockid_t clock)
{
	struct timespec now;

	require(!clock_gettime(clock, &now));
	return now.tv_sec + now.tv_nsec / 1e9;
}

static inline double seconds_now(void)
{
	return seconds_on(CLOCK_MONOTONIC);
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, run, argument));
	return thread;
}

/* Each thread gets its index as the argument. */
static inline void start_threads(pthread_t *threads, int count, void *(*run)(void *))
{
	for (intptr_t i = 0; i < count; i++)
		threads[i] = start_thread(run, (void *)i);
}

/* The threads bound their own waits, and the caller of the program its run. */
static inline void join_threads(const pthread_t *threads, int count)
{
	for (int i = 0; i < count; i++)
		require(!pthread_join(threads[i], NULL));
}

#endif
