#include "lib/Compiler/Codegen/Common/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace kiln::codegen {
namespace {

/// The terms that hold only symbols.
Dim invariantPartOf(const Dim &dim) {
  Dim part;
  for (const Term &term : dim.terms())
    if (Dim each = Dim::of(term); !each.anyLeaf(std::not_fn(&Atom::isSymbol)))
      part += each;
  return part;
}

} // namespace

Value Globals::text(ImplicitLocOpBuilder &builder, StringRef text) {
  return addressOf(
      builder, LLVM::LLVMArrayType::get(builder.getI8Type(), text.size() + 1),
      builder.getStringAttr(text.str() + '\0'));
}

Value Globals::repeat(ImplicitLocOpBuilder &builder, TypedAttr element,
                      int64_t count) {
  Type type = element.getType();
  return addressOf(builder, LLVM::LLVMArrayType::get(type, count),
                   DenseElementsAttr::get(RankedTensorType::get(count, type),
                                          Attribute(element)));
}

Value Globals::addressOf(ImplicitLocOpBuilder &builder, Type type,
                         Attribute value) {
  constexpr uint64_t kCacheLine = 64;
  LLVM::GlobalOp &global = known[value];
  if (!global) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&module->getRegion(0).front());
    global = LLVM::GlobalOp::create(
        builder, type, /*isConstant=*/true, LLVM::Linkage::Private,
        "data." + std::to_string(known.size()), value,
        isa<StringAttr>(value) ? 1 : kCacheLine);
  }
  return LLVM::AddressOfOp::create(builder, global);
}

int64_t lanesOf(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getNumElements() : 0;
}

LLVM::LLVMFuncOp beginFunction(ImplicitLocOpBuilder &builder, const Twine &name,
                               ArrayRef<Type> parameters) {
  auto function = LLVM::LLVMFuncOp::create(
      builder, name.str(),
      LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(),
                                  parameters));
  function.setNoUnwind(true);
  builder.setInsertionPointToStart(function.addEntryBlock(builder));
  return function;
}

bool Emitter::Reusable::operator<(const Reusable &other) const {
  if (kind != other.kind)
    return std::less()(kind, other.kind);
  return std::ranges::lexicographical_compare(
      key, other.key,
      [](const Dim &a, const Dim &b) { return compare(a, b) < 0; });
}

Value Emitter::reuse(const void *kind, const Dims &key,
                     function_ref<Value()> make) {
  Reusable entry{kind, key};
  if (auto found = reusable.find(entry); found != reusable.end())
    return found->second;
  Value value = make();
  made.push_back(entry);
  return reusable[entry] = value;
}

void Emitter::inScope(function_ref<void()> body) {
  OpBuilder::InsertionGuard guard(builder);
  size_t outer = made.size();
  body();
  for (; made.size() > outer; made.pop_back())
    reusable.erase(made.back());
}

Value Emitter::integer(int64_t value) {
  return reuse(nullptr, {value}, [&] {
    return arith::ConstantOp::create(builder, builder.getI64IntegerAttr(value));
  });
}

Value Emitter::spread(Value value, int64_t lanes) {
  if (!lanes || lanesOf(value))
    return value;
  return reuse(value.getAsOpaquePointer(), {lanes}, [&] {
    return builder.createOrFold<vector::BroadcastOp>(
        VectorType::get(lanes, value.getType()), value);
  });
}

void Emitter::unify(MutableArrayRef<Value> values) {
  int64_t lanes = 0;
  for (Value value : values)
    lanes = std::max(lanes, lanesOf(value));
  for (Value &value : values)
    value = spread(value, lanes);
}

template <typename Op, typename... Prefix>
Value Emitter::binary(Value a, Value b, Prefix... prefix) {
  std::array operands{a, b};
  unify(operands);
  return Op::create(builder, prefix..., operands[0], operands[1]);
}

Value Emitter::both(Value a, Value b) {
  return !a ? b : !b ? a : binary<arith::AndIOp>(a, b);
}

Value Emitter::add(Value a, Value b) {
  return saturates ? binary<LLVM::SAddSat>(a, b) : binary<arith::AddIOp>(a, b);
}

Value Emitter::multiply(Value a, Value b) {
  if (!saturates)
    return binary<arith::MulIOp>(a, b);
  Type wide = builder.getIntegerType(128);
  auto widen = [&](Value x) {
    return arith::ExtSIOp::create(builder, wide, x);
  };
  Value exact = binary<arith::MulIOp>(widen(a), widen(b));
  exact = binary<arith::MinSIOp>(exact, widen(integer(INT64_MAX)));
  exact = binary<arith::MaxSIOp>(exact, widen(integer(INT64_MIN)));
  return arith::TruncIOp::create(builder, a.getType(), exact);
}

Dim Emitter::name(Value value, const std::optional<Dim> &extent) {
  auto [found, isNew] = numbers.try_emplace(value, variables.size());
  if (isNew)
    variables.push_back(value);
  return Dim::variable(found->second, extent);
}

bool Emitter::isVector(const Dim &dim) const {
  return dim.anyLeaf([&](const Atom &leaf) {
    return !leaf.isSymbol() && lanesOf(variables[leaf.id]);
  });
}

Value Emitter::emitDivision(const Atom &atom) {
  Value dividend = emit(atom.lhs);
  Value divisor = atom.rhs.isConstant()
                      ? emit(atom.rhs)
                      : binary<arith::MaxSIOp>(emit(atom.rhs), integer(1));
  if (isNonNegative(atom.lhs))
    return atom.kind == Atom::Mod ? binary<arith::RemUIOp>(dividend, divisor)
                                  : binary<arith::DivUIOp>(dividend, divisor);
  // For a negative x, floor(x / d) is ~(~x / d).
  Value sign = binary<arith::ShRSIOp>(dividend, integer(63));
  Value quotient = binary<arith::XOrIOp>(
      binary<arith::DivUIOp>(binary<arith::XOrIOp>(dividend, sign), divisor),
      sign);
  if (atom.kind == Atom::FloorDiv)
    return quotient;
  return binary<arith::SubIOp>(dividend,
                               binary<arith::MulIOp>(quotient, divisor));
}

Value Emitter::emitAtom(const Atom &atom) {
  switch (atom.kind) {
  case Atom::Size:
  case Atom::Integer:
    return field(symbols, atom.id * sizeof(int64_t), builder.getI64Type());
  case Atom::Variable:
    return variables[atom.id];
  case Atom::FloorDiv:
  case Atom::Mod:
    return emitDivision(atom);
  case Atom::Min:
  case Atom::Max:
    break;
  }
  Value lhs = emit(atom.lhs), rhs = emit(atom.rhs);
  return atom.kind == Atom::Min ? binary<arith::MinSIOp>(lhs, rhs)
                                : binary<arith::MaxSIOp>(lhs, rhs);
}

/// Adds the term with the newest variable last, so that the sum of the other
/// terms is invariant in that variable's loop and can be hoisted from it.
Value Emitter::emitSum(const Dim &dim) {
  auto age = [&](const Term &term) {
    int64_t newest = -1;
    Dim::of(term).forEachLeaf([&](const Atom &leaf) {
      newest = std::max(newest, leaf.isSymbol() ? -1 : leaf.id);
    });
    return std::pair(isVector(Dim::of(term)), newest);
  };
  ArrayRef<Term> terms = dim.terms();
  Dim last = dim.constant();
  if (last == 0 || isVector(dim))
    last = Dim::of(*std::ranges::max_element(terms, {}, age));
  Value rest = emit(dim - last);
  return add(rest, emit(last));
}

Value Emitter::emit(const Dim &dim) {
  if (dim.isConstant())
    return integer(dim.constant());
  return reuse(nullptr, {dim}, [&] {
    if (const Atom *atom = dim.asAtom())
      return emitAtom(*atom);
    if (dim.constant() || dim.terms().size() > 1)
      return emitSum(dim);
    Term rest = dim.terms().front();
    Value factor = emit(rest.factors.pop_back_val()->toDim());
    return multiply(factor, emit(Dim::of(rest)));
  });
}

Value Emitter::allHold(ArrayRef<Dim> conditions) {
  static const char kKind = 0;
  Dims open(conditions);
  llvm::erase_if(open, isNonNegative);
  if (open.empty())
    return nullptr;
  return reuse(&kKind, open, [&] {
    if (open.size() > 1) {
      Value earlier = allHold(ArrayRef(open).drop_back());
      return both(earlier, allHold(open.back()));
    }
    Value value = emit(open.front());
    return binary<arith::CmpIOp>(value, integer(0), arith::CmpIPredicate::sge);
  });
}

Emitter::Values
Emitter::loop(const Dim &begin, const Dim &end, const Dim &extent,
              ValueRange initial,
              function_ref<Values(const Dim &, ValueRange)> body) {
  if (isNonNegative(begin - end))
    return initial;
  if (end - begin == 1)
    return body(begin, initial);
  std::array bounds{emit(begin), emit(end), integer(1)};
  auto op =
      scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2], initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  inScope([&] {
    builder.setInsertionPointToStart(op.getBody());
    scf::YieldOp::create(builder, body(name(op.getInductionVar(), extent),
                                       op.getRegionIterArgs()));
  });
  return op.getResults();
}

void Emitter::loop(const Dim &begin, const Dim &end, const Dim &extent,
                   function_ref<void(const Dim &)> body) {
  loop(begin, end, extent, {}, [&](const Dim &index, ValueRange) {
    body(index);
    return Values();
  });
}

void Emitter::branch(Value condition, function_ref<void()> ifTrue,
                     function_ref<void()> ifFalse) {
  auto op = scf::IfOp::create(builder, condition, static_cast<bool>(ifFalse));
  for (auto [region, body] :
       llvm::zip(op->getRegions(), std::array{ifTrue, ifFalse})) {
    if (!body)
      continue;
    inScope([&] {
      builder.setInsertionPointToStart(&region.front());
      body();
    });
  }
}

void Emitter::branch(const Dim &condition, function_ref<void()> ifTrue,
                     function_ref<void()> ifFalse) {
  if (isNonNegative(condition))
    ifTrue();
  else if (!isNonNegative(-condition - 1))
    branch(allHold(condition), ifTrue, ifFalse);
  else if (ifFalse)
    ifFalse();
}

Value Emitter::choose(ArrayRef<Dim> conditions, function_ref<Value()> ifTrue,
                      TypedAttr other) {
  Value holds = allHold(conditions);
  if (!holds)
    return ifTrue();
  Value fallback = arith::ConstantOp::create(builder, other);
  return replaceIf(holds, fallback, [&] { return Values{ifTrue()}; }).front();
}

Emitter::Values Emitter::replaceIf(Value condition, ValueRange values,
                                   function_ref<Values()> ifTrue) {
  auto op = scf::IfOp::create(builder, values.getTypes(), condition,
                              /*addThenBlock=*/true, /*addElseBlock=*/true);
  inScope([&] {
    builder.setInsertionPointToStart(op.thenBlock());
    scf::YieldOp::create(builder, ifTrue());
    builder.setInsertionPointToStart(op.elseBlock());
    scf::YieldOp::create(builder, values);
  });
  return op.getResults();
}

Type Emitter::pointerType() const {
  return builder.getType<LLVM::LLVMPointerType>();
}

Value Emitter::addressAt(Value base, Type element, const Dim &index) {
  if (index == 0)
    return base;
  // Add the constant last, so that it becomes an instruction's displacement.
  // Add the terms of symbols alone just before it, so that the rows of a tile
  // share the rest of the address even if their stride is unknown.
  Dim last = index.constant();
  if (last == 0 && !isVector(index))
    last = invariantPartOf(index);
  if (last != 0 && last != index)
    return addressAt(addressAt(base, element, index - last), element, last);
  return reuse(
      base.getAsOpaquePointer(), {index, prim::elementBytes(element)}, [&] {
        Value offset = emit(index);
        Type type = lanesOf(offset)
                        ? VectorType::get(lanesOf(offset), pointerType())
                        : base.getType();
        return LLVM::GEPOp::create(builder, type, element, base,
                                   ValueRange(offset));
      });
}

Value Emitter::field(Value structure, size_t offset, Type type) {
  return LLVM::LoadOp::create(
      builder, type,
      addressAt(structure, builder.getI8Type(), static_cast<int64_t>(offset)));
}

Value Emitter::stackArray(size_t count) {
  OpBuilder::InsertionGuard guard(builder);
  Region *body = builder.getBlock()->getParent();
  while (isa<scf::SCFDialect>(body->getParentOp()->getDialect()))
    body = body->getParentRegion();
  builder.setInsertionPointToStart(&body->front());
  Type word = builder.getI64Type();
  return LLVM::AllocaOp::create(builder, pointerType(), word,
                                LLVM::ConstantOp::create(builder, word, count));
}

Value Emitter::fill(Value array, ValueRange elements) {
  for (auto [i, element] : llvm::enumerate(elements))
    LLVM::StoreOp::create(
        builder, element,
        addressAt(array, builder.getI64Type(), static_cast<int64_t>(i)));
  return array;
}

Value Emitter::callApi(Value api, size_t entry, ValueRange arguments,
                       Type result) {
  auto type = LLVM::LLVMFunctionType::get(
      result ? result : builder.getType<LLVM::LLVMVoidType>(),
      llvm::to_vector(arguments.getTypes()));
  Values operands{field(api, entry, pointerType())};
  llvm::append_range(operands, arguments);
  return LLVM::CallOp::create(builder, type, operands).getResult();
}

} // namespace kiln::codegen
