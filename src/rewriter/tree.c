/* SPDX-License-Identifier: MIT */
#include "rewriter/tree.h"

#include <string.h>

extern const char embedded_parsing_cl[];

struct builder {
    const struct unit *unit;
    GHashTable *declarations; /* by the offset of their names */
    struct node *parent;
};

const char *from_clang(CXString string)
{
    const char *text = g_intern_string(clang_getCString(string));

    clang_disposeString(string);
    return text ? text : "";
}

/* Nodes that come from one of OpenCL's own macros get the offset of that macro's name. */
static unsigned offset_of(CXSourceLocation location)
{
    unsigned offset = 0;

    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

static bool is_in_unit(CXCursor cursor)
{
    CXFile file = NULL;

    clang_getFileLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, NULL);
    return file && g_str_has_suffix(from_clang(clang_getFileName(file)), ".cl");
}

static enum shape shape_of(enum CXTypeKind kind)
{
    if (kind >= CXType_OCLImage1dRO && kind <= CXType_OCLImage3dRW)
        return SHAPE_IMAGE;
    if ((kind >= CXType_Bool && kind <= CXType_Int128) || kind == CXType_Enum)
        return SHAPE_INTEGER;
    switch (kind) {
    case CXType_Void:
        return SHAPE_VOID;
    case CXType_Half:
    case CXType_Float:
    case CXType_Double:
        return SHAPE_FLOAT;
    case CXType_Vector:
    case CXType_ExtVector:
        return SHAPE_VECTOR;
    case CXType_Record:
        return SHAPE_RECORD;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
        return SHAPE_ARRAY;
    case CXType_Pointer:
        return SHAPE_POINTER;
    case CXType_OCLSampler:
        return SHAPE_SAMPLER;
    case CXType_OCLEvent:
    case CXType_OCLQueue:
    case CXType_OCLReserveID:
    case CXType_Pipe:
        return SHAPE_OPAQUE;
    default:
        return SHAPE_OTHER;
    }
}

static void read_operator(struct node *node, const char *text, unsigned begin, unsigned end)
{
    size_t length = 0;

    for (unsigned at = begin; at < end && length + 1 < sizeof node->operator; at++)
        if (!g_ascii_isspace(text[at]))
            node->operator[length++] = text[at];
}

static enum form form_of_unary(struct node *node, const char *text)
{
    const struct node *operand = child(node, 0);

    if (operand->begin > node->begin)
        read_operator(node, text, node->begin, operand->begin);
    else
        read_operator(node, text, operand->end, node->end);
    if (strcmp(node->operator, "++") == 0 || strcmp(node->operator, "--") == 0)
        return FORM_UPDATE;
    if (strcmp(node->operator, "*") == 0)
        return FORM_DEREFERENCE;
    if (strcmp(node->operator, "__e") == 0) /* __extension__ */
        return FORM_TRANSPARENT;
    return strcmp(node->operator, "&") == 0 ? FORM_ADDRESS : FORM_OTHER;
}

/* libclang has no kinds for implicit conversions and vectors' components. */
static enum form form_of_unexposed(struct node *node, const char *text)
{
    const struct node *only = node->children->len == 1 ? child(node, 0) : NULL;

    if (!only || only->begin != node->begin)
        return FORM_OTHER;
    if (only->end == node->end)
        return FORM_TRANSPARENT;
    read_operator(node, text, only->end, node->end);
    return only->shape == SHAPE_VECTOR && *node->operator== '.' ? FORM_COMPONENT : FORM_OTHER;
}

static enum form form_of(struct node *node, const char *text)
{
    const struct node *first = child(node, 0);
    const struct node *second = child(node, 1);

    if (node->kind == CXCursor_DeclRefExpr)
        return FORM_NAME;
    if (node->kind == CXCursor_StringLiteral || node->kind == CXCursor_CompoundLiteralExpr)
        return FORM_LITERAL_OBJECT;
    if (!first)
        return FORM_OTHER;
    switch (node->kind) {
    case CXCursor_ParenExpr:
        return FORM_TRANSPARENT;
    case CXCursor_UnexposedExpr:
        return form_of_unexposed(node, text);
    case CXCursor_CStyleCastExpr:
        return FORM_CAST;
    case CXCursor_ArraySubscriptExpr:
        return first->shape == SHAPE_VECTOR ? FORM_COMPONENT : FORM_SUBSCRIPT;
    case CXCursor_MemberRefExpr:
        return first->shape == SHAPE_POINTER ? FORM_ARROW : FORM_DOT;
    case CXCursor_UnaryOperator:
        return form_of_unary(node, text);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        read_operator(node, text, first->end, second ? second->begin : 0);
        return node->kind != CXCursor_BinaryOperator ? FORM_UPDATE
               : strcmp(node->operator, "=") == 0    ? FORM_ASSIGNMENT
                                                     : FORM_BINARY;
    case CXCursor_ConditionalOperator:
        return FORM_CONDITIONAL;
    case CXCursor_CallExpr:
        return FORM_CALL;
    case CXCursor_UnaryExpr:
        return FORM_UNEVALUATED;
    default:
        return FORM_OTHER;
    }
}

/*
 * libclang gives an array type to a parameter that is declared as an array, and to expressions
 * computed from it, although they are pointers.
 */
static bool is_true_array(const struct node *node)
{
    if (node->kind == CXCursor_ParenExpr)
        return child(node, 0)->shape == SHAPE_ARRAY;
    if (node->form == FORM_NAME)
        return !node->declaration || node->declaration->shape == SHAPE_ARRAY;
    return node->kind == CXCursor_VarDecl || node->form == FORM_LITERAL_OBJECT ||
           node->form == FORM_DOT || node_is_indirection(node) ||
           node->kind == CXCursor_InitListExpr;
}

static void declare(const struct builder *builder, struct node *node)
{
    unsigned space = clang_getAddressSpace(node->type);

    node->is_automatic = node->kind == CXCursor_ParmDecl ||
                         (clang_Cursor_hasVarDeclGlobalStorage(node->cursor) != 1 &&
                          (space < SPACE_GLOBAL || space > SPACE_CONSTANT));
    if (node->kind == CXCursor_ParmDecl && node->shape == SHAPE_ARRAY)
        node->shape = SHAPE_POINTER;
    g_hash_table_insert(builder->declarations,
                        GUINT_TO_POINTER(offset_of(clang_getCursorLocation(node->cursor))), node);
}

static void take_address(struct node *operand)
{
    for (operand = whole_vector(operand); operand->form == FORM_DOT;)
        operand = whole_vector(child(operand, 0));
    if (operand->declaration)
        operand->declaration->is_address_taken = true;
}

/* Clang's extent of `(int2)(1)`, and of any expression that ends in it, lacks the last `)`. */
static void mend_end(struct node *node, const char *text)
{
    int depth = 0;

    if (last_child(node))
        node->end = MAX(node->end, last_child(node)->end);
    if (node->kind != CXCursor_CStyleCastExpr || node->shape != SHAPE_VECTOR || !last_child(node))
        return;
    for (unsigned at = node->begin; at < last_child(node)->begin; at++)
        depth += (text[at] == '(') - (text[at] == ')');
    if (depth > 0 && node->end == last_child(node)->end)
        node->end += (unsigned)strcspn(text + node->end, ")") + 1;
}

/* Clang's extent of a call of to_global() or its like starts at the argument. */
static void mend_begin(struct node *node, const char *text)
{
    struct node *callee = child(node, 0);
    const char *name =
        node->kind == CXCursor_CallExpr && child(node, 1) && node->begin == child(node, 1)->begin
            ? g_strrstr_len(text, node->begin, node_name(node))
            : NULL;

    if (name) {
        callee->begin = (unsigned)(name - text);
        callee->end = callee->begin + (unsigned)strlen(node_name(node));
        g_ptr_array_set_size(callee->children, 0);
    }
    if (callee && callee->end && clang_isExpression(node->kind))
        node->begin = MIN(node->begin, callee->begin);
}

static void complete(const struct builder *builder, struct node *node)
{
    CXCursor referenced = clang_getCursorReferenced(node->cursor);

    mend_begin(node, builder->unit->text);
    mend_end(node, builder->unit->text);
    node->form = clang_isExpression(node->kind) ? form_of(node, builder->unit->text) : FORM_OTHER;
    if (node->form == FORM_NAME && is_in_unit(referenced))
        node->declaration =
            g_hash_table_lookup(builder->declarations,
                                GUINT_TO_POINTER(offset_of(clang_getCursorLocation(referenced))));
    if (node->shape == SHAPE_ARRAY && !is_true_array(node))
        node->shape = SHAPE_POINTER;
    if (node->kind == CXCursor_VarDecl &&
        !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(node->cursor)))
        node->initialiser = last_child(node);
    if (node->form == FORM_ADDRESS)
        take_address(child(node, 0));
    /* Assembly may change an operand that has not been converted to a value. */
    FOR_EACH(struct node, operand, node->children)
        if (node->kind == CXCursor_AsmStmt && operand->kind != CXCursor_UnexposedExpr)
            take_address(operand);
}

/* libclang shows the first operand of `a ?: b` three times, and some initialisers twice. */
static bool is_repeated(const struct node *node)
{
    const struct node *parent = node->parent;
    const struct node *previous = child(parent, parent->children->len - 2);

    return previous &&
           (parent->kind == CXCursor_UnexposedExpr || parent->kind == CXCursor_InitListExpr) &&
           previous->begin == node->begin && previous->end == node->end;
}

static enum CXChildVisitResult add_node(CXCursor cursor, G_GNUC_UNUSED CXCursor parent, void *data)
{
    const struct builder *builder = data;
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    CXSourceRange extent = clang_getCursorExtent(cursor);

    if (clang_isReference(kind) || (!builder->parent->parent && !is_in_unit(cursor)) ||
        (clang_isExpression(builder->parent->kind) && clang_isDeclaration(kind)))
        return CXChildVisit_Continue;
    struct node *node = g_new0(struct node, 1);
    *node = (struct node){.cursor = cursor,
                          .kind = kind,
                          .type = clang_getCanonicalType(clang_getCursorType(cursor)),
                          .begin = offset_of(clang_getRangeStart(extent)),
                          .end = offset_of(clang_getRangeEnd(extent)),
                          .parent = builder->parent,
                          .children = g_ptr_array_new()};
    node->shape = shape_of(node->type.kind);
    g_ptr_array_add(builder->parent->children, node);
    if (kind == CXCursor_BlockExpr)
        refuse("%s: it has a block, whose launches on the device cannot be followed",
               line_describe(unit_line_at(builder->unit, node->begin)));
    if (kind == CXCursor_VarDecl || kind == CXCursor_ParmDecl)
        declare(builder, node);
    clang_visitChildren(cursor, add_node,
                        &(struct builder){builder->unit, builder->declarations, node});
    complete(builder, node);
    if (is_repeated(node))
        g_ptr_array_set_size(builder->parent->children, (int)builder->parent->children->len - 1);
    return CXChildVisit_Continue;
}

static void refuse_errors(const struct unit *unit, CXTranslationUnit parsed)
{
    for (unsigned i = 0; i < clang_getNumDiagnostics(parsed); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(parsed, i);
        unsigned offset = offset_of(clang_getDiagnosticLocation(diagnostic));
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            refuse("Clang cannot parse %s: %s", line_describe(unit_line_at(unit, offset)),
                   from_clang(clang_getDiagnosticSpelling(diagnostic)));
    }
}

static const char *write_prelude(void)
{
    static const char *const types[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                        "long", "ulong", "half",  "float",  "double"};
    static const char *const widths[] = {"", "2", "3", "4", "8", "16"};
    GString *text = g_string_new(embedded_parsing_cl);

    for (size_t i = 0; i < G_N_ELEMENTS(types) * G_N_ELEMENTS(widths); i++) {
        const char *type =
            format("%s%s", types[i / G_N_ELEMENTS(widths)], widths[i % G_N_ELEMENTS(widths)]);
        g_string_append_printf(text, "#undef as_%s\nVGCL_AS(%s)\n", type, type);
    }
    return g_string_free(text, FALSE);
}

static struct node *parse(const struct unit *unit, const struct device *device)
{
    static unsigned count;
    g_autoptr(GPtrArray) words = unit_dialect(unit, device);
    g_autoptr(GHashTable) declarations = g_hash_table_new(NULL, NULL);
    const char *prelude = write_prelude();
    /* Static functions of two units are told apart by their files' names. */
    struct CXUnsavedFile files[] = {{format("unit%u.cl", ++count), unit->text, strlen(unit->text)},
                                    {"/vgcl/parsing.h", prelude, strlen(prelude)}};
    CXTranslationUnit parsed = NULL;
    struct node *root = g_new0(struct node, 1);

    g_ptr_array_add(words, "-include");
    g_ptr_array_add(words, (void *)files[1].Filename);
    g_ptr_array_add(words, "-resource-dir=" CLANG_RESOURCES);
    g_ptr_array_add(words, "-I" CLANG_RESOURCES "/include");
    if (clang_parseTranslationUnit2(clang_createIndex(0, 0), files[0].Filename,
                                    (const char **)words->pdata, (int)words->len, files,
                                    G_N_ELEMENTS(files), 0, &parsed) != CXError_Success)
        refuse("libclang failed on it");
    refuse_errors(unit, parsed);
    *root = (struct node){.cursor = clang_getTranslationUnitCursor(parsed),
                          .kind = CXCursor_TranslationUnit,
                          .end = (unsigned)files[0].Length,
                          .children = g_ptr_array_new()};
    clang_visitChildren(root->cursor, add_node, &(struct builder){unit, declarations, root});
    return root;
}

static void find_vector_arrows(const struct node *node, const char *text, GArray *offsets)
{
    FOR_EACH(const struct node, each, node->children)
        find_vector_arrows(each, text, offsets);
    if (node->kind == CXCursor_UnexposedExpr && g_str_has_prefix(node->operator, "->")) {
        unsigned offset = (unsigned)(strstr(text + child(node, 0)->end, "->") - text);
        g_array_append_val(offsets, offset);
    }
}

/* A vector's component has no address, so `p->x` becomes `p[0].x`, where `p[0]` can be checked. */
struct node *tree_parse(struct unit *unit, const struct device *device)
{
    g_autoptr(GArray) arrows = g_array_new(FALSE, FALSE, sizeof(unsigned));
    struct node *root = parse(unit, device);

    find_vector_arrows(root, unit->text, arrows);
    if (!arrows->len)
        return root;
    unit_replace_all(unit, arrows, "->", "[0].");
    return parse(unit, device);
}

struct node *stripped(struct node *node)
{
    while (node->form == FORM_TRANSPARENT)
        node = child(node, 0);
    return node;
}

struct node *whole_vector(struct node *node)
{
    while ((node = stripped(node))->form == FORM_COMPONENT)
        node = child(node, 0);
    return node;
}

struct node *subscript_base(const struct node *node)
{
    return child(node, child(node, 0)->shape == SHAPE_INTEGER);
}

struct node *subscript_index(const struct node *node)
{
    return child(node, child(node, 0)->shape != SHAPE_INTEGER);
}

bool node_contains(const struct node *node, bool (*test)(const struct node *))
{
    if (node->form == FORM_UNEVALUATED)
        return false;
    FOR_EACH(const struct node, each, node->children)
        if (node_contains(each, test))
            return true;
    return test(node);
}

bool node_is_indirection(const struct node *node)
{
    return node->form == FORM_SUBSCRIPT || node->form == FORM_DEREFERENCE ||
           node->form == FORM_ARROW;
}

bool node_is_place(const struct node *node)
{
    if (node->kind == CXCursor_ParenExpr || node->form == FORM_DOT)
        return node_is_place(child(node, 0));
    return node_is_indirection(node) || node->form == FORM_LITERAL_OBJECT || node->declaration;
}

bool node_is_loop(const struct node *node)
{
    return node->kind == CXCursor_ForStmt || node->kind == CXCursor_WhileStmt ||
           node->kind == CXCursor_DoStmt;
}

bool node_may_write(const struct node *node)
{
    return node->form == FORM_CALL || node->form == FORM_ASSIGNMENT || node->form == FORM_UPDATE;
}

bool node_is_whole_statement(const struct node *node)
{
    const struct node *parent = node->parent;

    if (parent->kind == CXCursor_CompoundStmt)
        return parent->parent->kind != CXCursor_StmtExpr || node != last_child(parent);
    if (parent->kind == CXCursor_IfStmt)
        return node != child(parent, 0);
    return clang_isStatement(parent->kind) && parent->kind != CXCursor_ReturnStmt &&
           node == (parent->kind == CXCursor_DoStmt ? child(parent, 0) : last_child(parent));
}

bool node_is_within(const struct node *node, const struct node *whole)
{
    while (node && node != whole)
        node = node->parent;
    return node != NULL;
}

unsigned node_uses(const struct node *place)
{
    const struct node *parent = place->parent;

    if (place->shape == SHAPE_ARRAY || place->shape == SHAPE_VOID)
        return 0;
    for (; parent->form == FORM_TRANSPARENT ||
           (parent->form == FORM_COMPONENT && child(parent, 0) == place);
         parent = parent->parent)
        place = parent;
    if (parent->form == FORM_ADDRESS || parent->form == FORM_DOT ||
        parent->kind == CXCursor_AsmStmt)
        return 0;
    if (child(parent, 0) != place ||
        (parent->form != FORM_ASSIGNMENT && parent->form != FORM_UPDATE))
        return REWRITE_READS;
    return REWRITE_WRITES | (parent->form == FORM_UPDATE ? REWRITE_READS : 0);
}

struct node *root_variable(struct node *node)
{
    while (node && node->form != FORM_NAME && node->form != FORM_CALL)
        node = node->form == FORM_SUBSCRIPT ? subscript_base(node)
               : node->form == FORM_CAST    ? last_child(node)
                                            : child(node, 0);
    return node ? node->declaration : NULL;
}

static bool has_effect(const struct node *node)
{
    return node_may_write(node) || node_is_indirection(node);
}

bool node_constant(const struct node *node, int64_t *value)
{
    if (node->shape != SHAPE_INTEGER || node_contains(node, has_effect))
        return false;
    CXEvalResult result = clang_Cursor_Evaluate(node->cursor);
    bool is_constant = result && clang_EvalResult_getKind(result) == CXEval_Int;

    if (is_constant)
        *value = clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return is_constant;
}

const char *node_name(const struct node *node)
{
    return from_clang(clang_getCursorSpelling(node->cursor));
}

CXType node_pointee(const struct node *node)
{
    return node->type.kind == CXType_Pointer ? clang_getPointeeType(node->type)
                                             : clang_getArrayElementType(node->type);
}
