/* SPDX-License-Identifier: MIT */
/* The values that an index can have, from constants and the counters of the loops around it. */
#include "rewriter/emit.h"

/* Up to this bound no int overflows, and the product of two values fits an int64_t. */
#define LARGEST INT32_MAX

static const struct interval unknown = {0};

static struct interval between(int64_t low, int64_t high)
{
    return (struct interval){0 <= low && low <= high && high <= LARGEST, low, high};
}

static struct interval of_binary(struct node *node)
{
    struct interval left = interval_of(child(node, 0));
    struct interval right = interval_of(child(node, 1));
    int operation = node->operator[1] ? 0 : * node->operator;

    if (operation == '&' && (left.is_known || right.is_known))
        return between(0, right.is_known ? right.high : left.high);
    if (!left.is_known || !right.is_known)
        return unknown;
    switch (operation) {
    case '+':
        return between(left.low + right.low, left.high + right.high);
    case '-':
        return between(left.low - right.high, left.high - right.low);
    case '*':
        return between(left.low * right.low, left.high * right.high);
    case '/':
        return right.low ? between(left.low / right.high, left.high / right.low) : unknown;
    case '%':
        return right.low ? between(0, MIN(left.high, right.high - 1)) : unknown;
    default:
        return unknown;
    }
}

struct interval interval_of(struct node *node)
{
    int64_t constant = 0;

    if (node->shape != SHAPE_INTEGER)
        return unknown;
    if (node->declaration && node->declaration->values.is_known)
        return node->declaration->values;
    struct interval computed = node->form == FORM_BINARY ? of_binary(node) : unknown;
    if (computed.is_known)
        return computed;
    if ((node->form == FORM_TRANSPARENT || node->form == FORM_CAST) &&
        clang_Type_getSizeOf(node->type) >= 4)
        return interval_of(last_child(node));
    return node_constant(node, &constant) ? between(constant, constant) : unknown;
}
