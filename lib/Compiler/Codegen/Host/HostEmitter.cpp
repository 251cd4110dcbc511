// Host code is a string of calls into the runtime. It tests the frame's status
// after each that can fail, and on failure just returns.

#include "lib/Compiler/Codegen/Host/HostEmitter.h"

#include "dialects/tf/TF.h"
#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "runtime/Abi.h"
#include "runtime/Memory.h"
#include "runtime/StopScope.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kiln::codegen {
namespace {

/// The position of each entry of a table.
template <typename T> DenseMap<T, int64_t> number(const SetVector<T> &table) {
  DenseMap<T, int64_t> numbers;
  for (T entry : table)
    numbers.try_emplace(entry, numbers.size());
  return numbers;
}

/// What all the host functions of a module share.
struct ModuleInfo {
  SymbolTable kernels;
  const Target &target;
  DenseMap<Operation *, int64_t> launches, hostCalls;
  DenseMap<Attribute, int64_t> constants, variables;
  std::map<Operation *, gpu::Launch> grids;
};

class HostEmitter {
public:
  HostEmitter(ModuleInfo &info, ImplicitLocOpBuilder &builder, Globals &globals)
      : info(info), builder(builder), e(builder, globals),
        pointer(e.pointerType()), word(builder.getI64Type()) {
    e.saturates = true;
  }

  LogicalResult emitFunction(func::FuncOp source) {
    if (!source.getBody().hasOneBlock() || source.getNumResults())
      return source.emitOpError("must have its memory planned");
    OpBuilder::InsertionGuard guard(builder);
    function = beginFunction(builder, hostSymbol(source.getSymName()),
                             SmallVector<Type>(kNumParameters, pointer));
    exit = function.addBlock();
    reserveStack(source);
    for (int64_t id = 0; id < exec::numEntrySymbols(source); ++id)
      setSymbol(Dim::size(id), wordAt(parameter(kDims), id, word));
    for (BlockArgument argument : source.getArguments())
      values.map(argument, wordAt(parameter(kArguments),
                                  argument.getArgNumber(), pointer));
    emitBlock(source.front());
    LLVM::BrOp::create(builder, exit);
    builder.setInsertionPointToEnd(exit);
    LLVM::ReturnOp::create(builder, ValueRange());
    return failure(failed);
  }

private:
  /// Those of a `KilnFunction`.
  enum Parameter {
    kApi,
    kFrame,
    kArguments,
    kConstants,
    kDims,
    kNumParameters
  };
  using Values = Emitter::Values;

  Value parameter(Parameter which) { return function.getArgument(which); }

  void reserveStack(func::FuncOp source) {
    int64_t numSymbols = exec::numEntrySymbols(source);
    size_t maxDims = 0, maxBuffers = 0;
    auto note = [&](ArrayRef<Dim> dims) {
      maxDims = std::max(maxDims, dims.size());
      for (const Dim &dim : dims)
        dim.forEachLeaf([&](const Atom &symbol) {
          numSymbols = std::max(numSymbols, symbol.id + 1);
        });
    };
    source.getBody().walk([&](Operation *op) {
      maxBuffers = std::max<size_t>(maxBuffers, op->getNumOperands());
      for (NamedAttribute attribute : op->getAttrDictionary()) {
        if (auto dims = dyn_cast<prim::DimsAttr>(attribute.getValue()))
          note(dims.getValue());
        if (isa<TypeAttr>(attribute.getValue()))
          attribute.getValue().walk(
              [&](RankedTensorType type) { note(prim::shapeOf(type)); });
      }
    });
    e.symbols = e.stackArray(numSymbols);
    // A launch on the GPU may add the three sizes of a matrix product.
    dimsArray = e.stackArray(maxDims + 3);
    buffersArray = e.stackArray(maxBuffers);
    typeStructure = e.stackArray(sizeof(KilnTensorType) / sizeof(int64_t));
  }

  Value wordAt(Value array, int64_t index, Type type) {
    return e.field(array, index * sizeof(int64_t), type);
  }

  void setSymbol(const Dim &symbol, Value value) {
    LLVM::StoreOp::create(builder, value,
                          e.addressAt(e.symbols, word, symbol.asAtom()->id));
  }

  Values emitAll(ArrayRef<Dim> dims) {
    return llvm::map_to_vector(dims,
                               [&](const Dim &dim) { return e.emit(dim); });
  }

  Values lookup(ValueRange operands) {
    return llvm::map_to_vector(operands,
                               [&](Value x) { return values.lookup(x); });
  }

  Value dataOf(Value memory) {
    Value handle = values.lookup(memory);
    return isa<exec::SlotType>(memory.getType())
               ? handle
               : e.field(handle, offsetof(KilnBuffer, data), pointer);
  }

  /// A `KilnTensorType`, valid until the next op.
  Value describe(Type tensor, ArrayRef<Dim> shape) {
    std::optional<DType> dtype = tf::dtypeOf(tensor);
    if (!dtype) {
      emitError(builder.getLoc()) << "no dtype has the elements of " << tensor;
      failed = true;
    }
    return e.fill(
        typeStructure,
        {e.integer(static_cast<int64_t>(dtype.value_or(DType::Float32))),
         e.integer(static_cast<int64_t>(shape.size())),
         e.fill(dimsArray, emitAll(shape))});
  }

  Block *addBlock(TypeRange carried = {}) {
    OpBuilder::InsertionGuard guard(builder);
    return builder.createBlock(
        exit, SmallVector<Type>(carried.size(), pointer),
        SmallVector<Location>(carried.size(), builder.getLoc()));
  }

  void enter(Block *block, ValueRange sources = {}) {
    builder.setInsertionPointToEnd(block);
    values.map(sources, block->getArguments());
    e.forget();
  }

  Value call(size_t entry, Values arguments, Type result = {}) {
    arguments.insert(arguments.begin(), parameter(kFrame));
    return e.callApi(parameter(kApi), entry, arguments, result);
  }

  /// A call that may fail.
  Value attempt(size_t entry, const Values &arguments, Type result = {}) {
    Value value = call(entry, arguments, result);
    Value status = e.field(parameter(kFrame), offsetof(KilnFrame, status),
                           builder.getI32Type());
    Value fine = LLVM::ICmpOp::create(
        builder, LLVM::ICmpPredicate::eq, status,
        LLVM::ConstantOp::create(builder, status.getType(), 0));
    Block *next = addBlock();
    LLVM::CondBrOp::create(builder, fine, next, exit);
    enter(next);
    return value;
  }

  Value allocate(Operation *op, const Dim &bytes) {
    return attempt(exec::isOnGpu(op) ? offsetof(KilnApi, allocateOnGpu)
                                     : offsetof(KilnApi, allocate),
                   {e.emit(bytes)}, pointer);
  }

  /// Returns the operands of the terminator.
  Values emitBlock(Block &block) {
    for (Operation &op : block.without_terminator()) {
      runtime::StopScope::poll();
      builder.setLoc(op.getLoc());
      TypeSwitch<Operation *>(&op)
          .Case<scf::WhileOp, scf::IfOp, exec::LaunchOp, exec::ReadDimsOp,
                exec::SetDimsOp, exec::IsZeroOp, exec::RequireOp,
                exec::ReadVariableOp, exec::WriteVariableOp, exec::ConstantOp,
                exec::ArenaOp, exec::AllocOp, exec::RetainOp, exec::ReleaseOp,
                exec::MakeUniqueOp, exec::ReserveOp, exec::OutputOp,
                exec::HostCallOp, exec::TransferOp, arith::SelectOp>(
              [&](auto each) { emit(each); })
          .Default([&](Operation *other) {
            failed |= !exec::isCondition(other);
            if (failed)
              other->emitOpError("cannot be in planned host code");
            else
              builder.clone(*other, values);
          });
      if (failed)
        return {};
      e.forget();
    }
    return lookup(block.getTerminator()->getOperands());
  }

  void emit(scf::WhileOp op) {
    Block *test = addBlock(op.getInits().getTypes());
    Block *body = addBlock(op.getResultTypes()),
          *done = addBlock(op.getResultTypes());
    LLVM::BrOp::create(builder, lookup(op.getInits()), test);
    enter(test, op.getBeforeArguments());
    attempt(offsetof(KilnApi, poll), {});
    Values tested = emitBlock(*op.getBeforeBody());
    if (failed)
      return;
    ValueRange carried = ValueRange(tested).drop_front();
    LLVM::CondBrOp::create(builder, tested.front(), body, carried, done,
                           carried);
    enter(body, op.getAfterArguments());
    LLVM::BrOp::create(builder, emitBlock(*op.getAfterBody()), test);
    enter(done, op.getResults());
  }

  void emit(scf::IfOp op) {
    std::array sides{addBlock(), addBlock()};
    Block *done = addBlock(op.getResultTypes());
    LLVM::CondBrOp::create(builder, values.lookup(op.getCondition()), sides[0],
                           sides[1]);
    for (auto [side, region] : llvm::zip(sides, op->getRegions())) {
      enter(side);
      LLVM::BrOp::create(
          builder, region.empty() ? Values() : emitBlock(region.front()), done);
    }
    enter(done, op.getResults());
  }

  void emit(arith::SelectOp op) {
    Values operands = lookup(op->getOperands());
    values.map(
        op.getResult(),
        LLVM::SelectOp::create(builder, operands[0], operands[1], operands[2]));
  }

  void emit(exec::LaunchOp op) {
    auto kernel = info.kernels.lookup<exec::KernelOp>(op.getKernel());
    auto onHost = [&](const Dim &dim) {
      return e.emit(dim.substitute(
          [&](const Atom &symbol) { return op.getDims()[symbol.id]; }));
    };
    Values buffers = llvm::map_to_vector(op->getOperands(),
                                         [&](Value x) { return dataOf(x); });
    Values dims = emitAll(op.getDims());
    auto launch = [&](size_t entry, const Dim &work, const Dim &scratchBytes) {
      attempt(entry,
              {e.integer(info.launches.at(op)), e.fill(buffersArray, buffers),
               e.fill(dimsArray, dims), onHost(work), onHost(scratchBytes)});
    };
    if (!exec::isOnGpu(kernel))
      return launch(offsetof(KilnApi, launch), cyclesOf(kernel, info.target),
                    ScratchLayout(kernel).bytes);
    const gpu::Launch &grid =
        info.grids.try_emplace(kernel, kernel).first->second;
    llvm::append_range(dims, llvm::map_range(grid.productSizes, onHost));
    launch(offsetof(KilnApi, launchOnGpu), grid.blocks, grid.scratchBytes);
  }

  void emit(exec::TransferOp op) {
    values.map(op.getResult(), attempt(offsetof(KilnApi, transfer),
                                       {values.lookup(op.getSource()),
                                        e.integer(op.getToGpu())},
                                       pointer));
  }

  void emit(exec::ReadDimsOp op) {
    Value data = dataOf(op.getSource());
    int64_t bytes = prim::elementBytes(op.getElement());
    for (auto [i, symbol] : llvm::enumerate(op.getSymbols())) {
      Value value = e.field(data, i * bytes, builder.getIntegerType(8 * bytes));
      setSymbol(symbol, value.getType() == word
                            ? value
                            : LLVM::SExtOp::create(builder, word, value));
    }
  }

  void emit(exec::SetDimsOp op) {
    for (auto [symbol, value] :
         llvm::zip(op.getSymbols(), emitAll(op.getValues())))
      setSymbol(symbol, value);
  }

  void emit(exec::IsZeroOp op) {
    Value value = e.emit(op.getValue().front());
    values.map(op.getResult(),
               LLVM::ICmpOp::create(builder, LLVM::ICmpPredicate::eq, value,
                                    e.integer(0)));
  }

  void emit(exec::RequireOp op) {
    Value holds = e.allHold(op.getConditions());
    if (!holds)
      return;
    Block *broken = addBlock(), *next = addBlock();
    LLVM::CondBrOp::create(builder, holds, next, broken);
    enter(broken);
    call(offsetof(KilnApi, fail),
         {e.integer(op.getCode()), e.globals.text(builder, op.getMessage()),
          e.fill(dimsArray, emitAll(op.getDetails()))});
    LLVM::BrOp::create(builder, exit);
    enter(next);
  }

  /// Takes a tensor from the runtime, which checks its type. Those of its sizes
  /// that are among `unknown` are not checked, but set.
  Value receive(Type tensor, ArrayRef<Dim> unknown,
                function_ref<Value(Value type)> fetch) {
    auto isUnknown = [&](const Dim &size) {
      return !size.isConstant() && llvm::is_contained(unknown, size);
    };
    Dims shape = prim::shapeOf(tensor), pattern = shape;
    std::ranges::replace_if(pattern, isUnknown, -1);
    Value buffer = fetch(describe(tensor, pattern));
    for (auto [axis, size] : llvm::enumerate(shape))
      if (isUnknown(size))
        setSymbol(size, wordAt(dimsArray, axis, word));
    return buffer;
  }

  void send(Value buffer, Type tensor) {
    attempt(offsetof(KilnApi, output),
            {values.lookup(buffer), describe(tensor, prim::shapeOf(tensor))});
  }

  void emit(exec::HostCallOp op) {
    for (auto [input, type] :
         llvm::zip(op.getInputs(), op.getSignature().getInputs()))
      send(input, type);
    attempt(offsetof(KilnApi, callHost), {e.integer(info.hostCalls.at(op)),
                                          e.integer(op->getNumOperands())});
    for (OpResult result : op->getResults()) {
      unsigned number = result.getResultNumber();
      values.map(result, receive(op.getSignature().getResult(number),
                                 op.getSymbols(), [&](Value type) {
                                   return attempt(offsetof(KilnApi, hostResult),
                                                  {e.integer(number), type},
                                                  pointer);
                                 }));
    }
  }

  void emit(exec::ReadVariableOp op) {
    int64_t flags =
        (op.getLock() ? kKilnLock : 0) | (exec::isOnGpu(op) ? kKilnOnGpu : 0);
    values.map(op.getResult(),
               receive(op.getTensorType(), prim::shapeOf(op.getTensorType()),
                       [&](Value type) {
                         return attempt(offsetof(KilnApi, readVariable),
                                        {e.integer(info.variables.at(
                                             op.getVariableAttr())),
                                         type, e.integer(flags)},
                                        pointer);
                       }));
  }

  void emit(exec::WriteVariableOp op) {
    attempt(offsetof(KilnApi, writeVariable),
            {e.integer(info.variables.at(op.getVariableAttr())),
             values.lookup(op.getValue()),
             describe(op.getTensorType(), prim::shapeOf(op.getTensorType()))});
  }

  void emit(exec::ConstantOp op) {
    values.map(op.getResult(),
               wordAt(parameter(kConstants), info.constants.at(op.getValue()),
                      pointer));
  }

  /// A size may be negative here, if a requirement further on is to fail.
  void emit(exec::ArenaOp op) {
    constexpr auto kAlignment = static_cast<int64_t>(runtime::kAlignment);
    Dims offsets{0};
    for (const Dim &bytes : op.getBytes()) {
      Dim end =
          offsets.back() + ceilDiv(max(bytes, 0), kAlignment) * kAlignment;
      offsets.push_back(end.isConstant() ? end : e.name(e.emit(end)));
    }
    Value data = e.field(allocate(op, offsets.back()),
                         offsetof(KilnBuffer, data), pointer);
    for (auto [slot, offset] : llvm::zip(op.getSlots(), offsets))
      values.map(slot, e.addressAt(data, builder.getI8Type(), offset));
  }

  void emit(exec::AllocOp op) {
    values.map(op.getResult(), allocate(op, op.getBytes().front()));
  }

  void emit(exec::RetainOp op) {
    call(offsetof(KilnApi, retain), lookup(op->getOperands()));
  }

  void emit(exec::ReleaseOp op) {
    call(offsetof(KilnApi, release), lookup(op->getOperands()));
  }

  void emit(exec::MakeUniqueOp op) {
    values.map(op.getResult(), attempt(offsetof(KilnApi, makeUnique),
                                       lookup(op->getOperands()), pointer));
  }

  void emit(exec::ReserveOp op) {
    values.map(op.getResult(), attempt(offsetof(KilnApi, reserve),
                                       {values.lookup(op.getBuffer()),
                                        e.emit(op.getBytes().front())},
                                       pointer));
  }

  void emit(exec::OutputOp op) {
    Value type =
        describe(op.getTensorType(), prim::shapeOf(op.getTensorType()));
    if (prim::DimsAttr rank = op.getRankAttr())
      LLVM::StoreOp::create(
          builder, e.emit(rank.getValue().front()),
          e.addressAt(type, word,
                      offsetof(KilnTensorType, rank) / sizeof(int64_t)));
    attempt(offsetof(KilnApi, output), {values.lookup(op.getBuffer()), type});
  }

  ModuleInfo &info;
  ImplicitLocOpBuilder &builder;
  Emitter e;
  Type pointer, word;
  LLVM::LLVMFuncOp function;
  Block *exit = nullptr;
  Value dimsArray, buffersArray, typeStructure;
  IRMapping values;
  bool failed = false;
};

} // namespace

std::string hostSymbol(StringRef function) {
  return ("host." + function).str();
}

LogicalResult emitHostFunctions(ModuleOp source, const HostTables &tables,
                                const Target &target, ModuleOp destination,
                                Globals &globals) {
  ModuleInfo info{SymbolTable(source),      target,
                  number(tables.launches),  number(tables.hostCalls),
                  number(tables.constants), number(tables.variables)};
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(source.getLoc(), destination.getBody());
  for (func::FuncOp function : source.getOps<func::FuncOp>())
    if (failed(HostEmitter(info, builder, globals).emitFunction(function)))
      return failure();
  return success();
}

} // namespace kiln::codegen
