// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Multicast groups: a hash table with chains, which the driver edits an entry
 * at a time while the card reads it. It must be sound after every write.
 */
#include <linux/slab.h>
#include <cx3/mcg.h>

#include "fw.h"
#include "qp.h"

/* An entry of the table, and where it is from. */
struct group {
	u32 index;
	struct cx3_mcg *entry;
};

/**
 * struct cx3_mcast - the editor of the table
 * @mutex: serialises edits, and guards the rest
 * @overflow: the entries after the buckets
 * @found: where the last search ended
 * @before: the entry before that in its chain, unless it is a bucket
 */
struct cx3_mcast {
	struct mutex mutex;	/* CX3_RANK_RESOURCE */
	struct cx3_numbers overflow;
	struct group found;
	struct group before;
};

static u32 entry_size(const struct cx3_dev *dev)
{
	return dev->profile.tables[CX3_ICM_MCG].entry_size;
}

u32 cx3_mcast_max_members(const struct cx3_dev *dev)
{
	return min_t(u32, dev->caps.group_members,
		     (entry_size(dev) - sizeof(struct cx3_mcg)) /
			     sizeof(__be32));
}

static u32 member_count(const struct group *group)
{
	return be32_get_bits(group->entry->count, CX3_MCG_COUNT);
}

static u32 successor(const struct group *group)
{
	return be32_get_bits(group->entry->next, CX3_MCG_NEXT);
}

static int read_entry(struct cx3_dev *dev, struct group *group, u32 index)
{
	int err = cx3_fw_read(dev, CX3_CMD_READ_MCG, index, group->entry,
			      entry_size(dev));

	if (!err && member_count(group) > cx3_mcast_max_members(dev))
		return -EIO;
	return err;
}

static int write_entry(struct cx3_dev *dev, const struct group *group)
{
	return cx3_fw_write(dev, CX3_CMD_WRITE_MCG, group->index, group->entry,
			    entry_size(dev));
}

/* Ends at the group, at its empty bucket, or at the last entry of its chain. */
static int find_group(struct cx3_dev *dev, const union ib_gid *mgid,
		      bool *exists)
{
	struct cx3_command hash = {
		.opcode = CX3_CMD_MGID_HASH,
		.input = mgid->raw,
		.input_size = sizeof(mgid->raw),
	};
	struct cx3_mcast *mcast = dev->mcast;
	u32 steps = cx3_numbers_total(&mcast->overflow);
	int err = cx3_cmd_run(dev, &hash);
	u32 index = FIELD_GET(CX3_MGID_HASH, hash.out);

	lockdep_assert_held(&mcast->mutex);
	while (!err) {
		swap(mcast->before, mcast->found);
		mcast->found.index = index;
		err = read_entry(dev, &mcast->found, index);
		*exists = member_count(&mcast->found) &&
			  !memcmp(mcast->found.entry->mgid, mgid->raw,
				  sizeof(mgid->raw));
		index = successor(&mcast->found);
		if (*exists || !index || !member_count(&mcast->found))
			break;
		if (!steps--)
			err = -EIO;
	}
	return err;
}

static u32 find_member(const struct group *group, u32 qpn)
{
	u32 i = 0;

	while (i < member_count(group) &&
	       be32_get_bits(group->entry->members[i], CX3_MCG_QPN) != qpn)
		i++;
	return i;
}

static int add_member(struct cx3_dev *dev, struct group *group,
		      const struct cx3_qp *qp)
{
	u32 member = qp->object.number;
	u32 count = member_count(group);

	if (find_member(group, qp->object.number) < count)
		return 0;
	if (count == cx3_mcast_max_members(dev))
		return -ENOMEM;
	if (qp->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK)
		member |= CX3_MCG_BLOCK_LOOPBACK;
	group->entry->members[count] = cpu_to_be32(member);
	group->entry->count = cpu_to_be32(count + 1);
	return write_entry(dev, group);
}

static int start_group(struct cx3_dev *dev, struct group *group,
		       const union ib_gid *mgid, const struct cx3_qp *qp)
{
	memset(group->entry, 0, entry_size(dev));
	memcpy(group->entry->mgid, mgid->raw, sizeof(mgid->raw));
	return add_member(dev, group, qp);
}

/* The new entry is written before anything links to it. */
static int extend_chain(struct cx3_dev *dev, const union ib_gid *mgid,
			const struct cx3_qp *qp)
{
	struct cx3_mcast *mcast = dev->mcast;
	int err;

	swap(mcast->before, mcast->found);
	err = cx3_number_alloc(&mcast->overflow, &mcast->found.index);
	if (err)
		return err;
	mcast->before.entry->next =
		be32_encode_bits(mcast->found.index, CX3_MCG_NEXT);
	err = start_group(dev, &mcast->found, mgid, qp);
	if (!err)
		err = write_entry(dev, &mcast->before);
	if (err)
		cx3_number_free(&mcast->overflow, mcast->found.index);
	return err;
}

static int cx3_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 lid)
{
	struct cx3_dev *dev = to_cx3_dev(ibqp->device);
	const struct cx3_qp *qp = to_cx3_qp(ibqp);
	struct cx3_mcast *mcast = dev->mcast;
	bool exists;
	int err;

	guard(mutex)(&mcast->mutex);
	err = find_group(dev, mgid, &exists);
	if (err)
		return err;
	if (exists)
		return add_member(dev, &mcast->found, qp);
	if (!member_count(&mcast->found))
		return start_group(dev, &mcast->found, mgid, qp);
	return extend_chain(dev, mgid, qp);
}

/* A bucket cannot be unlinked, so its successor takes its place. */
static int end_group(struct cx3_dev *dev)
{
	struct cx3_mcast *mcast = dev->mcast;
	struct group *group = &mcast->found;
	u32 freed;
	int err;

	if (group->index >= mcast->overflow.first) {
		freed = group->index;
		mcast->before.entry->next = group->entry->next;
		err = write_entry(dev, &mcast->before);
	} else {
		freed = successor(group);
		memset(group->entry, 0, entry_size(dev));
		err = freed ? read_entry(dev, group, freed) : 0;
		if (!err)
			err = write_entry(dev, group);
	}
	if (!err && freed)
		cx3_number_free(&mcast->overflow, freed);
	return err;
}

static int remove_member(struct cx3_dev *dev, const union ib_gid *mgid, u32 qpn)
{
	struct group *group = &dev->mcast->found;
	u32 position, count;
	bool exists;
	int err;

	err = find_group(dev, mgid, &exists);
	if (err)
		return err;
	count = member_count(group);
	position = find_member(group, qpn);
	if (!exists || position == count)
		return -ENOENT;
	if (!--count)
		return end_group(dev);

	group->entry->members[position] = group->entry->members[count];
	group->entry->members[count] = 0;
	group->entry->count = cpu_to_be32(count);
	return write_entry(dev, group);
}

/* A QP cannot be destroyed while attached, so the card must let go or stop. */
static int cx3_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 lid)
{
	struct cx3_dev *dev = to_cx3_dev(ibqp->device);
	int err;

	guard(mutex)(&dev->mcast->mutex);
	err = remove_member(dev, mgid, to_cx3_qp(ibqp)->object.number);
	if (err == -ENOENT)
		return -EINVAL;
	if (err)
		cx3_fail(dev, "firmware would not take a QP out of its group");
	return 0;
}

const struct ib_device_ops cx3_mcast_ops = {
	.attach_mcast = cx3_attach_mcast,
	.detach_mcast = cx3_detach_mcast,
};

int cx3_mcast_init(struct cx3_dev *dev)
{
	u32 entries = dev->profile.tables[CX3_ICM_MCG].count;
	struct cx3_mcast *mcast;

	mcast = kzalloc(sizeof(*mcast) + 2 * entry_size(dev), GFP_KERNEL);
	if (!mcast)
		return -ENOMEM;
	cx3_mutex_init(&mcast->mutex, CX3_RANK_RESOURCE);
	cx3_numbers_init(&mcast->overflow, entries / 2, entries);
	mcast->found.entry = (void *)(mcast + 1);
	mcast->before.entry = (void *)(mcast + 1) + entry_size(dev);
	dev->mcast = mcast;
	return 0;
}

void cx3_mcast_cleanup(struct cx3_dev *dev)
{
	cx3_numbers_cleanup(&dev->mcast->overflow);
	kfree(dev->mcast);
}
