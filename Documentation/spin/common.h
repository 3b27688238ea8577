/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the models share. */

/* A bug is a variable that stays zero, so that the verifier prints its name. */
#define forbid(bug, condition)		assert(bug || !(condition))

/* The owner bit of entry number "counter" in a ring of "size" slots. */
#define lap(counter, size)		(((counter) / (size)) % 2)

/* What firmware puts in a slot so that entry "counter" reads as absent. */
#define absent(counter, size)		(1 - lap(counter, size))

inline lock(held)
{
	atomic { !held -> held = true }
}

inline unlock(held)
{
	held = false
}
