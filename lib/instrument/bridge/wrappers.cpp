// Wrappers around LLVM's IR classes and utilities.
#include "bridge.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

bool bridge_may_read(LLVMValueRef I) {
  return unwrap<Instruction>(I)->mayReadFromMemory();
}

bool bridge_has_side_effects(LLVMValueRef I) {
  return unwrap<Instruction>(I)->mayHaveSideEffects();
}

bool bridge_comes_before(LLVMValueRef First, LLVMValueRef Second) {
  return unwrap<Instruction>(First)->comesBefore(unwrap<Instruction>(Second));
}

void bridge_clone_into(LLVMValueRef To, LLVMValueRef From) {
  Function *Copy = unwrap<Function>(To), *Original = unwrap<Function>(From);
  ValueToValueMapTy Map;
  for (Argument &Parameter : Original->args())
    Map[&Parameter] = Copy->getArg(Parameter.getArgNo());
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Copy, Original, Map,
                    CloneFunctionChangeType::LocalChangesOnly, Returns);
}

bool bridge_inline_call(LLVMValueRef Call) {
  InlineFunctionInfo Info;
  return InlineFunction(*unwrap<CallBase>(Call), Info).isSuccess();
}

LLVMBasicBlockRef bridge_split_block(LLVMValueRef Place) {
  auto *I = unwrap<Instruction>(Place);
  return wrap(I->getParent()->splitBasicBlock(I->getIterator()));
}

void bridge_remove_unreachable_blocks(LLVMValueRef Fn) {
  EliminateUnreachableBlocks(*unwrap<Function>(Fn));
  bridge_forget(Fn);
}

void bridge_strip_debug_info(LLVMValueRef Fn) {
  stripDebugInfo(*unwrap<Function>(Fn));
}

void bridge_move_before(LLVMValueRef I, LLVMValueRef Place) {
  auto *Next = unwrap<Instruction>(Place);
  unwrap<Instruction>(I)->moveBefore(*Next->getParent(), Next->getIterator());
}

void bridge_keep_global(LLVMValueRef Global) {
  auto *G = unwrap<GlobalValue>(Global);
  appendToCompilerUsed(*G->getParent(), G);
}

LLVMValueRef bridge_switch_case(LLVMValueRef I, unsigned Successor) {
  auto Case =
      SwitchInst::CaseIt::fromSuccessorIndex(unwrap<SwitchInst>(I), Successor);
  return wrap(Case->getCaseValue());
}

// Older versions describe NVPTX kernels in the module's metadata.
static SmallVector<MDNode *> annotationsOf(Function *F) {
  SmallVector<MDNode *> Found;
  if (NamedMDNode *All = F->getParent()->getNamedMetadata("nvvm.annotations"))
    for (MDNode *Node : All->operands())
      if (mdconst::dyn_extract_or_null<Function>(Node->getOperand(0)) == F)
        Found.push_back(Node);
  return Found;
}

static unsigned annotation(Function *F, StringRef Prefix) {
  unsigned Value = 0;
  for (MDNode *Node : annotationsOf(F))
    if (cast<MDString>(Node->getOperand(1))->getString().starts_with(Prefix))
      Value =
          mdconst::extract<ConstantInt>(Node->getOperand(2))->getZExtValue();
  return Value;
}

static void annotate(Function *F, SmallVector<Metadata *> Fields) {
  Fields[0] = ValueAsMetadata::get(F);
  F->getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(MDNode::get(F->getContext(), Fields));
}

bool bridge_is_kernel(LLVMValueRef Fn) {
  auto *F = unwrap<Function>(Fn);
  return F->getCallingConv() == CallingConv::AMDGPU_KERNEL ||
         F->getCallingConv() == CallingConv::PTX_Kernel ||
         annotation(F, "kernel");
}

void bridge_copy_kernel_marks(LLVMValueRef To, LLVMValueRef From) {
  for (MDNode *Node : annotationsOf(unwrap<Function>(From)))
    annotate(unwrap<Function>(To), {Node->op_begin(), Node->op_end()});
}

unsigned bridge_nvptx_limit(LLVMValueRef Kernel, const char *Name) {
  auto *F = unwrap<Function>(Kernel);
  // Of a block's size in several dimensions, the first.
  StringRef Text =
      F->getFnAttribute(std::string("nvvm.") + Name).getValueAsString();
  unsigned Value;
  return Text.consumeInteger(10, Value) ? annotation(F, Name) : Value;
}

void bridge_nvptx_set_limit(LLVMValueRef Kernel, const char *Name,
                            unsigned Value) {
  auto *F = unwrap<Function>(Kernel);
#if LLVM_VERSION_MAJOR >= 21
  F->addFnAttr(std::string("nvvm.") + Name, std::to_string(Value));
#else
  LLVMContext &Context = F->getContext();
  auto *Number =
      ValueAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), Value));
  for (MDNode *Node : annotationsOf(F))
    if (cast<MDString>(Node->getOperand(1))->getString() == Name)
      return Node->replaceOperandWith(2, Number);
  annotate(F, {nullptr, MDString::get(Context, Name), Number});
#endif
}

// The strings of metadata are keys of a StringMap, which ends each with a NUL.
static const char *text(StringRef String) {
  return String.empty() ? "" : String.data();
}

const char *bridge_scope_function(LLVMMetadataRef Scope) {
  DISubprogram *Program = unwrap<DILocalScope>(Scope)->getSubprogram();
  StringRef Mangled = Program->getLinkageName();
  return text(Mangled.empty() ? Program->getName() : Mangled);
}

LLVMMetadataRef bridge_scope_parent(LLVMMetadataRef Scope) {
  auto *Block = dyn_cast<DILexicalBlockBase>(unwrap(Scope));
  return Block ? wrap(Block->getScope()) : nullptr;
}

void bridge_keep_linkage_name(LLVMValueRef Fn) {
  auto *F = unwrap<Function>(Fn);
  DISubprogram *Program = F->getSubprogram();
  if (Program && Program->getLinkageName().empty())
    Program->replaceLinkageName(MDString::get(F->getContext(), F->getName()));
}

LLVMMetadataRef bridge_debug_variable(LLVMValueRef Storage) {
  if (auto *Global = dyn_cast<GlobalVariable>(unwrap(Storage))) {
    SmallVector<DIGlobalVariableExpression *> All;
    Global->getDebugInfo(All);
    return All.empty() ? nullptr : wrap(All[0]->getVariable());
  }
  for (DbgVariableRecord *Record : findDVRDeclares(unwrap(Storage)))
    return wrap(Record->getVariable());
  if (auto *I = dyn_cast<Instruction>(unwrap(Storage)))
    for (DbgVariableRecord *Record : at::getDVRAssignmentMarkers(I))
      return wrap(Record->getVariable());
  return nullptr;
}

const char *bridge_variable_name(LLVMMetadataRef Variable) {
  return text(unwrap<DIVariable>(Variable)->getName());
}
