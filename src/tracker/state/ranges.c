/* SPDX-License-Identifier: MIT */
/* The tree is a treap, ordered by start and then by the node's address. */
#include "tracker/state/ranges.h"

#include "tracker/state/store.h"

/*
 * Added to each stored bound. It keeps the order, and makes neither 32-bit half look like a
 * pointer.
 */
#define DISGUISE UINT64_C(0x8000000080000000)

enum { LEFT, RIGHT };

static struct range disguise(struct range range)
{
    return (struct range){range.start + DISGUISE, range.end + DISGUISE};
}

struct range range_of(const struct range_node *node)
{
    return (struct range){node->disguised.start - DISGUISE, node->disguised.end - DISGUISE};
}

static bool precedes(const struct range_node *a, const struct range_node *b)
{
    return a->disguised.start != b->disguised.start ? a->disguised.start < b->disguised.start
                                                    : (uintptr_t)a < (uintptr_t)b;
}

static bool outranks(const struct range_node *a, const struct range_node *b)
{
    return key_of(key_of((uintptr_t)a)) > key_of(key_of((uintptr_t)b));
}

static struct range_node *update_reach(struct range_node *node)
{
    node->reach = node->disguised.end;
    for (int side = LEFT; side <= RIGHT; side++)
        if (node->children[side] && node->reach < node->children[side]->reach)
            node->reach = node->children[side]->reach;
    return node;
}

static struct range_node *insert(struct range_node *root, struct range_node *node)
{
    if (!root)
        return update_reach(node);
    int side = precedes(node, root) ? LEFT : RIGHT;
    struct range_node *child = root->children[side] = insert(root->children[side], node);

    if (root->reach < node->disguised.end)
        root->reach = node->disguised.end;
    if (child != node || !outranks(child, root))
        return root;
    root->children[side] = child->children[!side];
    child->children[!side] = update_reach(root);
    return update_reach(child);
}

static struct range_node *join(struct range_node *left, struct range_node *right)
{
    if (!left || !right)
        return left ? left : right;
    if (outranks(left, right)) {
        left->children[RIGHT] = join(left->children[RIGHT], right);
        return update_reach(left);
    }
    right->children[LEFT] = join(left, right->children[LEFT]);
    return update_reach(right);
}

static struct range_node *without(struct range_node *root, const struct range_node *node)
{
    if (root == node)
        return join(root->children[LEFT], root->children[RIGHT]);
    int side = precedes(node, root) ? LEFT : RIGHT;
    root->children[side] = without(root->children[side], node);
    return update_reach(root);
}

void range_node_set(struct range_node *node, struct range range)
{
    *node = (struct range_node){.disguised = disguise(range)};
}

void range_tree_add(struct range_tree *tree, struct range_node *node, struct range range)
{
    range_node_set(node, range);
    tree->root = insert(tree->root, node);
}

void range_tree_remove(struct range_tree *tree, struct range_node *node)
{
    tree->root = without(tree->root, node);
}

/*
 * There is no need to backtrack: if a node on the left ends after the range's start but does not
 * overlap the range, every later node starts too late.
 */
static struct range_node *search(struct range_node *root, struct range disguised)
{
    while (root && root->reach > disguised.start) {
        struct range_node *left = root->children[LEFT];
        if (left && left->reach > disguised.start)
            root = left;
        else if (root->disguised.start >= disguised.end)
            break;
        else if (root->disguised.end > disguised.start)
            return root;
        else
            root = root->children[RIGHT];
    }
    return NULL;
}

static struct range_node *search_after(struct range_node *root, const struct range_node *previous,
                                       struct range disguised)
{
    while (root && !precedes(previous, root))
        root = root->children[RIGHT];
    if (!root || root->reach <= disguised.start)
        return NULL;
    struct range_node *found = search_after(root->children[LEFT], previous, disguised);

    if (found || root->disguised.start >= disguised.end)
        return found;
    return root->disguised.end > disguised.start ? root : search(root->children[RIGHT], disguised);
}

struct range_node *range_tree_next(const struct range_tree *tree, const struct range_node *previous,
                                   struct range range)
{
    if (!tree->root || range_is_empty(range))
        return NULL;
    return previous ? search_after(tree->root, previous, disguise(range))
                    : search(tree->root, disguise(range));
}

struct range range_tree_first_gap(const struct range_tree *tree, struct range range)
{
    for (const struct range_node *node; (node = range_tree_first(tree, range));) {
        if (range_of(node).start > range.start)
            return (struct range){range.start, range_of(node).start};
        range.start = range_of(node).end;
    }
    return range;
}

bool range_set_add(struct range_tree *set, struct range range)
{
    struct range touching = {range.start ? range.start - 1 : 0, range.end + 1};

    if (range_is_empty(range_tree_first_gap(set, range)))
        return true;
    struct range_node *added = store_new(sizeof *added);
    for (struct range_node *node; added && (node = range_tree_first(set, touching));) {
        range = range_hull(range, range_of(node));
        range_tree_remove(set, node);
        store_free(node, sizeof *node);
    }
    if (added)
        range_tree_add(set, added, range);
    return added != NULL;
}

struct range range_set_take(struct range_tree *set)
{
    struct range_node *node = range_tree_first(set, ALL_MEMORY);

    if (!node)
        return (struct range){0, 0};
    struct range range = range_of(node);
    range_tree_remove(set, node);
    store_free(node, sizeof *node);
    return range;
}

void range_set_clear(struct range_tree *set)
{
    while (set->root)
        range_set_take(set);
}
