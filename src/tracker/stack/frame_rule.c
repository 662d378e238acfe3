/* SPDX-License-Identifier: MIT */
/*
 * Section 6.4 of DWARF 5 defines the instructions, and the Linux Standard Base defines .eh_frame.
 */
#include "tracker/stack/frame_rule.h"

#include <dwarf.h>
#include <string.h>

#define MOST_REMEMBERED 4

enum { FRAME_POINTER = 6, STACK_POINTER = 7, RETURN_ADDRESS = 16 };

/* The compiler's unwinder exports this, but no installed header declares it. */
struct bases {
    void *text, *data, *function;
};
const void *_Unwind_Find_FDE(void *address, struct bases *bases); /* NOLINT */

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
};

/* Offsets are from the top of the frame, and 0 where the register is not saved. */
struct row {
    uint64_t base_register;
    int64_t top;
    int64_t frame_pointer;
    int64_t return_address;
};

struct machine {
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t address_encoding;
    bool augmented;
    uintptr_t address;
    struct row row, initial, remembered[MOST_REMEMBERED];
    unsigned remembered_count;
};

static uint64_t read_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, cursor->at, size);
    cursor->at += size;
    return value;
}

static uint64_t read_unsigned(struct cursor *cursor)
{
    uint64_t value = 0;
    unsigned shift = 0;

    do {
        value |= (uint64_t)(*cursor->at & 0x7f) << (shift % 64);
        shift += 7;
    } while (*cursor->at++ & 0x80);
    return value;
}

static int64_t read_signed(struct cursor *cursor)
{
    const uint8_t *start = cursor->at;
    uint64_t value = read_unsigned(cursor);
    size_t bits = 7 * (size_t)(cursor->at - start);

    return (int64_t)(bits < 64 && (cursor->at[-1] & 0x40) ? value | UINT64_MAX << bits : value);
}

static void skip_address(struct cursor *cursor, uint8_t encoding)
{
    unsigned form = encoding & 7; /* ignores the bit for signedness */

    if (form == DW_EH_PE_uleb128)
        read_unsigned(cursor);
    else
        cursor->at += form == DW_EH_PE_udata2 ? 2 : form == DW_EH_PE_udata4 ? 4 : 8;
}

static bool save(struct machine *machine, uint64_t number, int64_t factored)
{
    if (number == FRAME_POINTER)
        machine->row.frame_pointer = factored * machine->data_factor;
    else if (number == RETURN_ADDRESS)
        machine->row.return_address = factored * machine->data_factor;
    return number != STACK_POINTER;
}

static bool restore(struct machine *machine, uint64_t number)
{
    if (number == FRAME_POINTER)
        machine->row.frame_pointer = machine->initial.frame_pointer;
    return number != RETURN_ADDRESS;
}

static bool advance(struct machine *machine, uint64_t factored)
{
    machine->address += (uintptr_t)(factored * machine->code_factor);
    return true;
}

/* Returns false for an instruction that a struct frame_rule cannot express. */
static bool execute_extended(struct machine *machine, uint8_t code, struct cursor *cursor)
{
    struct row *row = &machine->row;
    uint64_t number;

    switch (code) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        return advance(machine, read_fixed(cursor, 1U << (code - DW_CFA_advance_loc1)));
    case DW_CFA_def_cfa:
        row->base_register = read_unsigned(cursor);
        row->top = (int64_t)read_unsigned(cursor);
        return true;
    case DW_CFA_def_cfa_register:
        row->base_register = read_unsigned(cursor);
        return true;
    case DW_CFA_def_cfa_offset:
        row->top = (int64_t)read_unsigned(cursor);
        return true;
    case DW_CFA_offset_extended_sf:
        number = read_unsigned(cursor);
        return save(machine, number, read_signed(cursor));
    case DW_CFA_undefined:
        number = read_unsigned(cursor);
        return number != FRAME_POINTER && save(machine, number, 0);
    case DW_CFA_remember_state:
        if (machine->remembered_count == MOST_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = *row;
        return true;
    case DW_CFA_restore_state:
        if (!machine->remembered_count)
            return false;
        *row = machine->remembered[--machine->remembered_count];
        return true;
    case DW_CFA_GNU_args_size:
        read_unsigned(cursor);
        return true;
    default:
        return false;
    }
}

static bool execute(struct machine *machine, struct cursor *cursor, uintptr_t goal)
{
    bool understood = true;

    while (understood && cursor->at < cursor->end && machine->address <= goal) {
        uint8_t code = *cursor->at++;
        uint8_t operand = code & 0x3f;

        if (code - operand == DW_CFA_advance_loc)
            understood = advance(machine, operand);
        else if (code - operand == DW_CFA_offset)
            understood = save(machine, operand, (int64_t)read_unsigned(cursor));
        else if (code - operand == DW_CFA_restore)
            understood = restore(machine, operand);
        else
            understood = execute_extended(machine, code, cursor);
    }
    return understood;
}

static bool open_entry(const uint8_t *entry, struct cursor *cursor)
{
    cursor->at = entry;
    uint64_t length = read_fixed(cursor, 4);
    cursor->end = cursor->at + length;
    return length != UINT32_MAX;
}

static bool read_augmentation(struct machine *machine, const char *letters, struct cursor *cursor)
{
    machine->augmented = *letters == 'z';
    if (!machine->augmented)
        return !*letters;
    read_unsigned(cursor);
    while (*++letters) {
        /* Any other letter, such as a signal frame's 'S', changes how the frame is unwound. */
        if (!strchr("RPL", *letters))
            return false;
        uint8_t encoding = *cursor->at++;
        if (*letters == 'R')
            machine->address_encoding = encoding;
        else if (*letters == 'P')
            skip_address(cursor, encoding);
    }
    return true;
}

static bool run_common_entry(struct machine *machine, const uint8_t *entry)
{
    struct cursor cursor;

    if (!open_entry(entry, &cursor))
        return false;
    cursor.at += 4;
    uint8_t version = *cursor.at++;
    const char *letters = (const char *)cursor.at;
    cursor.at += strlen(letters) + 1;
    machine->code_factor = read_unsigned(&cursor);
    machine->data_factor = read_signed(&cursor);
    return version <= 3 && read_unsigned(&cursor) == RETURN_ADDRESS &&
           read_augmentation(machine, letters, &cursor) && execute(machine, &cursor, UINTPTR_MAX);
}

static bool run_function_entry(struct machine *machine, const uint8_t *entry, uintptr_t goal)
{
    struct cursor cursor;

    if (!open_entry(entry, &cursor))
        return false;
    const uint8_t *link = cursor.at;
    if (!run_common_entry(machine, link - read_fixed(&cursor, 4)))
        return false;
    machine->initial = machine->row;
    skip_address(&cursor, machine->address_encoding);
    skip_address(&cursor, machine->address_encoding);
    uint64_t skipped = machine->augmented ? read_unsigned(&cursor) : 0;
    cursor.at += skipped;
    return execute(machine, &cursor, goal);
}

struct frame_rule frame_rule_at(uintptr_t address)
{
    const struct frame_rule complex = {.kind = FRAME_COMPLEX};
    const struct frame_rule outermost = {.kind = FRAME_OUTERMOST};
    struct bases bases;

    if (!FRAME_RULES_APPLY)
        return complex;
    const uint8_t *entry = _Unwind_Find_FDE(as_pointer(address), &bases);
    if (!entry)
        return outermost;

    struct machine machine = {.address = (uintptr_t)bases.function};
    const struct row *row = &machine.row;
    if (!run_function_entry(&machine, entry, address))
        return complex;
    if (!row->return_address)
        return outermost;
    if (row->return_address != -8 || row->top != (int32_t)row->top ||
        (row->base_register != STACK_POINTER && row->base_register != FRAME_POINTER))
        return complex;
    return (struct frame_rule){row->base_register == STACK_POINTER ? FRAME_FROM_STACK_POINTER
                                                                   : FRAME_FROM_FRAME_POINTER,
                               (int32_t)row->top, (int32_t)row->frame_pointer};
}
