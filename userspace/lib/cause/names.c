// SPDX-License-Identifier: GPL-2.0
/* Naming the memory that an access touches, as the source would: "count", "c->next", "slots[3]". */
#include <dwarf.h>

#include "binary/debuginfo.h"
#include "cause/inquiry.h"
#include "recording/lines.h"

/* How many pointers and members a name may go through. */
#define MAX_DEPTH 8

struct name {
	char *text; /* or NULL */
	Dwarf_Die type;
};

/* The variables that one step can see. */
struct view {
	struct inquiry *inquiry;
	u32 position;
	struct binary *binary;
	struct scopes scopes;
	u64 bias; /* what the process has added to the binary's addresses */
};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute link;

	return debuginfo_follow(dwarf_attr_integrate(die, DW_AT_type, &link), type) &&
	       !dwarf_peel_type(type, type);
}

static u64 size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) ? 0 : size;
}

static void append(struct name *name, const char *separator, const char *text)
{
	char *longer = xasprintf("%s%s%s", name->text, separator, text);

	free(name->text);
	name->text = longer;
}

/* Find the member of @type that holds @offset, and make @offset one into that. */
static bool find_member(Dwarf_Die *type, u64 *offset, Dwarf_Die *member, Dwarf_Die *member_type)
{
	for (int result = dwarf_child(type, member); !result;
	     result = dwarf_siblingof(member, member)) {
		u64 start = debuginfo_number(member, DW_AT_data_member_location);

		if ((dwarf_tag(member) == DW_TAG_member ||
		     dwarf_tag(member) == DW_TAG_inheritance) &&
		    !dwarf_hasattr(member, DW_AT_declaration) &&
		    !dwarf_hasattr(member, DW_AT_bit_size) && type_of(member, member_type) &&
		    *offset - start < size_of(member_type)) {
			*offset -= start;
			return true;
		}
	}
	return false;
}

/* Go on into the part of @name that is at @offset.  The first member follows @separator. */
static void descend(struct name *name, u64 offset, const char *separator)
{
	Dwarf_Die member, inner;

	for (int depth = 0; depth < MAX_DEPTH; depth++, name->type = inner) {
		int tag = dwarf_tag(&name->type);
		const char *own;
		char index[32];

		if (tag == DW_TAG_array_type && type_of(&name->type, &inner) && size_of(&inner)) {
			snprintf(index, sizeof(index), "[%" PRIu64 "]", offset / size_of(&inner));
			append(name, "", index);
			offset %= size_of(&inner);
			separator = ".";
			continue;
		}
		if ((tag != DW_TAG_structure_type && tag != DW_TAG_class_type) ||
		    !find_member(&name->type, &offset, &member, &inner))
			return;
		own = dwarf_diename(&member);
		/* The insides of the C++ library's types say nothing to its users. */
		if (own && own[0] == '_' && (own[1] == 'M' || own[1] == '_'))
			return;
		if (own) {
			append(name, separator, own);
			separator = ".";
		}
	}
}

/* Returns the one operation that says where @variable is, or NULL. */
static const Dwarf_Op *location_of(const struct view *view, Dwarf_Die *variable)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if ((dwarf_tag(variable) != DW_TAG_variable &&
	     dwarf_tag(variable) != DW_TAG_formal_parameter) ||
	    !dwarf_attr(variable, DW_AT_location, &attribute) ||
	    dwarf_getlocation_addr(&attribute, view->scopes.address, &operations, &count, 1) != 1)
		return NULL;
	return count == 1 ? operations : NULL;
}

/* Returns the canonical frame address, from which gcc places a function's variables; or 0. */
static u64 frame_address(const struct view *view)
{
	Dwarf_CFI *table = dwarf_getcfi_elf(view->binary->elf);
	u64 address = 0, linked = inquiry_site(view->inquiry, view->position)->address - view->bias;
	Dwarf_Frame *frame = NULL;
	Dwarf_Op *rule;
	size_t count;

	if (table && !dwarf_cfi_addrframe(table, linked, &frame) &&
	    !dwarf_frame_cfa(frame, &rule, &count) && count == 1 && rule->atom == DW_OP_bregx)
		for (int reg = 0; reg < NR_GENERAL; reg++)
			if (dwarf_register_number(reg) == rule->number)
				address = values_register(view->inquiry->values, view->position,
							  reg)
						  .number +
					  rule->number2;
	free(frame);
	dwarf_cfi_end(table);
	return address;
}

/* Returns what DW_OP_fbreg counts from, or 0. */
static u64 frame_base(const struct view *view)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *base;
	size_t count;

	if (!view->scopes.dies.count ||
	    !dwarf_attr(&view->scopes.dies.items[view->scopes.dies.count - 1], DW_AT_frame_base,
			&attribute) ||
	    dwarf_getlocation(&attribute, &base, &count) || count != 1)
		return 0;
	for (int reg = 0; reg < NR_GENERAL; reg++)
		if (base->atom == DW_OP_reg0 + dwarf_register_number(reg))
			return values_register(view->inquiry->values, view->position, reg).number;
	return base->atom == DW_OP_call_frame_cfa ? frame_address(view) : 0;
}

/* What to look for among the variables: the one in a register, or else the one at an address. */
struct wanted {
	u8 reg;
	u64 address;
	u64 frame_base;
};

static struct name find_in_scope(const struct view *view, Dwarf_Die *scope,
				 const struct wanted *wanted)
{
	struct name name = {};
	Dwarf_Die variable;

	for (int result = dwarf_child(scope, &variable); !result;
	     result = dwarf_siblingof(&variable, &variable)) {
		const Dwarf_Op *place = location_of(view, &variable);
		u64 start;

		if (!place || !dwarf_diename(&variable) || !type_of(&variable, &name.type))
			continue;
		start = place->number +
			(place->atom == DW_OP_addr ? view->bias : wanted->frame_base);
		if (wanted->reg != NO_REGISTER ?
			    place->atom == DW_OP_reg0 + dwarf_register_number(wanted->reg) :
			    (place->atom == DW_OP_addr ||
			     (place->atom == DW_OP_fbreg && wanted->frame_base)) &&
				    wanted->address - start < size_of(&name.type)) {
			name.text = xstrdup(dwarf_diename(&variable));
			if (wanted->reg == NO_REGISTER)
				descend(&name, wanted->address - start, ".");
			break;
		}
	}
	return name;
}

/* The outermost function's name for it is likelier to be the program's own than an inlined one's. */
static struct name find_variable(struct inquiry *inquiry, u32 position, struct wanted wanted)
{
	struct recording *recording = inquiry->report->recording;
	const struct site *site = inquiry_site(inquiry, position);
	struct view view = { inquiry, position };
	u64 linked = site->address;
	struct name name = {};

	view.binary = place_is_own(inquiry, position) ?
			      lines_binary(recording, &site->function, &linked) :
			      NULL;
	if (!view.binary || !binary_scopes(&recording->binaries, view.binary, linked, &view.scopes))
		return name;
	view.bias = site->address - linked;
	wanted.frame_base = wanted.reg == NO_REGISTER ? frame_base(&view) : 0;
	for (size_t i = view.scopes.dies.count; i-- && !name.text;)
		name = find_in_scope(&view, &view.scopes.dies.items[i], &wanted);
	/* A module's sections are placed apart, so its code's bias is not its data's. */
	if (!name.text && wanted.reg == NO_REGISTER && !binary_module_file(view.binary))
		name = find_in_scope(&view, &view.scopes.whole_unit, &wanted);
	free(view.scopes.dies.items);
	return name;
}

static const struct operand *memory_operand(const struct inquiry *inquiry, u32 position)
{
	const struct operation *operation = &inquiry_site(inquiry, position)->operation;

	for (int i = 0; i < operation->count; i++)
		if (operation->operands[i].type == OPERAND_MEMORY &&
		    !operation->operands[i].is_hidden)
			return &operation->operands[i];
	return NULL;
}

/* Make the name of a pointer that of what is @offset bytes past where it points. */
static void dereference(struct name *name, int64_t offset)
{
	int tag = dwarf_tag(&name->type);
	size_t length = strlen(name->text);
	char *text;

	if ((tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type) &&
	    type_of(&name->type, &name->type) && offset >= 0 &&
	    (u64)offset < size_of(&name->type)) {
		descend(name, offset, tag == DW_TAG_pointer_type ? "->" : ".");
		if (strlen(name->text) > length || tag == DW_TAG_reference_type)
			return;
		text = xasprintf("*%s", name->text);
	} else {
		text = NULL;
	}
	free(name->text);
	name->text = text;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static struct name name_of(struct inquiry *inquiry, u32 id, int depth)
{
	struct access access = inquiry_access(inquiry, id);
	const struct operand *operand = memory_operand(inquiry, access.position);
	struct value address = values_address(inquiry->values, id);
	struct name name = {};
	const struct term *base;

	if (!operand || history_kind(inquiry->history, access.position) > STEP_STOP)
		return name;
	if (value_is_known(address))
		name = find_variable(inquiry, access.position,
				     (struct wanted){ NO_REGISTER, address.number });
	if (name.text || operand->reg == NO_REGISTER || operand->index != NO_REGISTER ||
	    operand->segment)
		return name;
	name = find_variable(inquiry, access.position, (struct wanted){ operand->reg });
	base = inquiry_term(inquiry, term_origin(inquiry, access.address));
	if (!name.text && base->op == TERM_LOAD && depth < MAX_DEPTH &&
	    !inquiry_access(inquiry, base->inputs[1]).saves)
		name = name_of(inquiry, base->inputs[1], depth + 1);
	if (name.text)
		dereference(&name, access.displacement);
	return name;
}

char *name_access(struct inquiry *inquiry, u32 id)
{
	struct value address = values_address(inquiry->values, id);
	const struct symbol *symbol =
		value_is_known(address) ?
			symbols_find(&inquiry->report->recording->kernel_symbols, address.number) :
			NULL;

	return name_of(inquiry, id, 0).text			 ?:
		       symbol && symbol->start == address.number ? xstrdup(symbol->name) :
								   NULL;
}
