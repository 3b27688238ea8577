// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ping-pong between ranks 0 and 1, and an allreduce. Both check every word. */
#include <mpi.h>
#include <stdio.h>

#define WORDS		(1 << 18)

static int data[WORDS], sums[WORDS];

static void expect(int found, int expected, const char *what)
{
	if (found == expected)
		return;
	fprintf(stderr, "%s: %d instead of %d\n", what, found, expected);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static void ping_pong(int rank, int words)
{
	for (int i = 0; i < words; i++)
		data[i] = rank ? -1 : words + i;
	if (!rank)
		MPI_Send(data, words, MPI_INT, 1, 0, MPI_COMM_WORLD);
	MPI_Recv(data, words, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	for (int i = 0; i < words; i++)
		expect(data[i]++, words + i + !rank, "ping-pong");
	if (rank)
		MPI_Send(data, words, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

static void allreduce(int rank, int ranks)
{
	for (int i = 0; i < WORDS; i++)
		data[i] = i * (rank + 1);
	MPI_Allreduce(data, sums, WORDS, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	for (int i = 0; i < WORDS; i++)
		expect(sums[i], i * ranks * (ranks + 1) / 2, "allreduce");
}

int main(int argc, char **argv)
{
	char host[MPI_MAX_PROCESSOR_NAME];
	int rank, ranks, length;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Get_processor_name(host, &length);
	for (int words = 1; words <= WORDS && rank < 2; words *= 4)
		ping_pong(rank, words);
	allreduce(rank, ranks);
	printf("rank %d on %s: ok\n", rank, host);
	return MPI_Finalize();
}
