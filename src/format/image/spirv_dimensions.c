/* What each function of a SPIR-V module asks about the dimensions of its launch. */
#include "format/image/spirv.h"

#include "format/image/dimensions.h"

#include <string.h>

#define FUNCTION_POINTER_CALL 5601

/* What an id stands for, where that is one of the launch's vectors of ids or of sizes. */
enum holding { HOLDS_NOTHING, HOLDS_ADDRESS, HOLDS_VECTOR };

/* A function's symbol is mangled as "_Z13get_global_idj". */
static unsigned question_of_symbol(const char *symbol)
{
	if (!g_str_has_prefix(symbol, "_Z"))
		return built_in_question(symbol);

	char *name;
	size_t length = g_ascii_strtoull(symbol + 2, &name, 10);
	g_autofree char *bare = g_strndup(name, strnlen(name, length));
	return built_in_question(bare);
}

static bool is_zero(const struct spirv *module, uint32_t id)
{
	SpvOp opcode = spirv_definition(module, id).opcode;

	return opcode == SpvOpConstantNull || (opcode == SpvOpConstant && !spirv_value(module, id));
}

static unsigned width_of(const struct spirv *module, uint32_t type)
{
	enum scalar_type scalar;

	return spirv_number_type(module, type, &scalar);
}

static unsigned question_of_import(const char *symbol)
{
	unsigned question = question_of_symbol(symbol);

	/* Compilers have further spellings, such as __spirv_GlobalInvocationId_y. */
	if (!question && (strstr(symbol, "_yv") || strstr(symbol, "_zv")))
		return ASKS_OTHER;
	return question || is_built_in(symbol) ? question : ASKS_IMPORT;
}

static bool is_import(struct instruction linkage)
{
	return linkage.count && operand(linkage, linkage.count - 1) == SpvLinkageTypeImport;
}

static unsigned question_of_call(const struct spirv *module, struct instruction call)
{
	const struct spirv_id *callee = spirv_id(module, operand(call, 3));
	unsigned question = is_import(spirv_at(module, callee->linkage)) ? callee->questions : 0;

	return question == ASKS_FIRST && !is_zero(module, operand(call, 4)) ? ASKS_OTHER : question;
}

/* Returns the index after the last operand that may be an id. Literals follow it. */
static uint32_t end_of_ids(struct instruction instruction)
{
	switch (instruction.opcode) {
	case SpvOpLine:
	case SpvOpLoopMerge:
	case SpvOpSelectionMerge:
	case SpvOpSwitch:
	case SpvOpLifetimeStart:
	case SpvOpLifetimeStop:
	case SpvOpFunction:
		return 0;
	case SpvOpStore:
	case SpvOpCopyMemory:
	case SpvOpVariable:
		return 3;
	case SpvOpLoad:
	case SpvOpCompositeExtract:
	case SpvOpCopyMemorySized:
		return 4;
	case SpvOpCompositeInsert:
	case SpvOpVectorShuffle:
		return 5;
	default:
		return instruction.count;
	}
}

/* Follows the steps from a vector's address to its first number. Returns false for any other. */
static bool follow_step(const struct spirv *module, struct instruction step, unsigned *questions)
{
	enum holding source = spirv_id(module, operand(step, 3))->holding;

	if (!source)
		return false;

	struct spirv_id *result = spirv_id(module, operand(step, 2));
	switch (step.opcode) {
	case SpvOpAccessChain:
	case SpvOpInBoundsAccessChain:
	case SpvOpPtrAccessChain:
	case SpvOpInBoundsPtrAccessChain:
	case SpvOpBitcast:
	case SpvOpPtrCastToGeneric:
		for (uint32_t i = 4; i < step.count; i++)
			if (!is_zero(module, step.words[i]))
				return false;
		result->holding = HOLDS_ADDRESS;
		return source == HOLDS_ADDRESS;
	case SpvOpLoad:
		result->holding =
			width_of(module, operand(step, 1)) == 1 ? HOLDS_NOTHING : HOLDS_VECTOR;
		*questions |= ASKS_FIRST;
		return true;
	case SpvOpCompositeExtract:
		return !operand(step, 4);
	case SpvOpVectorExtractDynamic:
		return is_zero(module, operand(step, 4));
	default:
		return false;
	}
}

static unsigned questions_of(const struct spirv *module, struct instruction instruction)
{
	unsigned questions = 0;

	if (follow_step(module, instruction, &questions))
		return questions;
	if (instruction.opcode == SpvOpFunctionCall)
		questions = question_of_call(module, instruction);
	if (instruction.opcode == FUNCTION_POINTER_CALL)
		return ASKS_OTHER;
	for (uint32_t i = 1, end = MIN(end_of_ids(instruction), instruction.count); i < end; i++) {
		uint32_t word = instruction.words[i];

		if (word >= module->bound || (instruction.opcode == SpvOpExtInst && i == 4))
			continue;

		const struct spirv_id *id = &module->ids[word];
		if (id->holding)
			questions |= ASKS_OTHER;
		else if (id->questions && spirv_at(module, id->definition).opcode != SpvOpFunction)
			questions |= id->questions;
	}
	return questions;
}

static void take_decoration(const struct spirv *module, struct instruction decoration)
{
	uint32_t id = operand(decoration, 1), value = operand(decoration, 3);
	struct instruction variable = spirv_definition(module, id);
	uint32_t type = operand(spirv_definition(module, operand(variable, 1)), 3);
	unsigned question = 0;

	if (variable.opcode == SpvOpFunction &&
	    operand(decoration, 2) == SpvDecorationLinkageAttributes && is_import(decoration))
		spirv_id(module, id)->questions = question_of_import(spirv_symbol(module, id));
	if (variable.opcode != SpvOpVariable)
		return;
	if (operand(decoration, 2) == SpvDecorationLinkageAttributes)
		question = question_of_symbol(spirv_symbol(module, id));
	else if (operand(decoration, 2) != SpvDecorationBuiltIn)
		return;
	else if (value == SpvBuiltInGlobalLinearId || value == SpvBuiltInLocalInvocationIndex)
		question = ASKS_LINEAR;
	else if (value == SpvBuiltInWorkDim)
		question = ASKS_OTHER;
	else if (width_of(module, type) == 3)
		question = ASKS_FIRST;

	if (question == ASKS_FIRST)
		spirv_id(module, id)->holding = HOLDS_ADDRESS;
	else
		spirv_id(module, id)->questions |= question;
}

unsigned spirv_find_questions(const struct spirv *module, uint32_t start)
{
	unsigned all = 0;
	uint32_t function = 0;

	for (struct instruction next; (next = spirv_at(module, start)).count; start += next.count) {
		if (next.opcode == SpvOpDecorate)
			take_decoration(module, next);
		if (next.opcode == SpvOpFunction || next.opcode == SpvOpFunctionEnd)
			function = operand(next, 2);
		if (!function && next.opcode != SpvOpSpecConstantOp)
			continue;

		/* A constant that is made from a vector's address passes the doubt on to its users.
		 */
		unsigned questions = questions_of(module, next);
		spirv_id(module, function ? function : operand(next, 2))->questions |= questions;
		all |= questions;
	}
	return all;
}
