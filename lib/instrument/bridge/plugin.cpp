// The plugin's entry point, and the wrappers that need the pass manager.
#include "bridge.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;

static cl::opt<bool> Checks("hipsan-checks", cl::desc("Check device code"));
static cl::opt<bool> Defer("hipsan-defer",
                           cl::desc("Leave the checks to the device linker"));
static cl::opt<bool> RemoveChecks("hipsan-remove-checks", cl::init(true),
                                  cl::desc("Merge, drop and prove checks"));
static cl::opt<bool>
    HonorAttributes("hipsan-honor-attributes",
                    cl::desc("Check only sanitize_address functions"));

namespace {
thread_local PassBuilder *Builder;
thread_local FunctionAnalysisManager *Analyses;

struct ModuleStage : PassInfoMixin<ModuleStage> {
  void (*Stage)(LLVMModuleRef);
  explicit ModuleStage(void (*Stage)(LLVMModuleRef)) : Stage(Stage) {}
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    Analyses =
        &AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    Stage(wrap(&M));
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

// The stage may add and remove instructions, but not blocks.
struct FunctionStage : PassInfoMixin<FunctionStage> {
  bool (*Stage)(LLVMValueRef);
  explicit FunctionStage(bool (*Stage)(LLVMValueRef)) : Stage(Stage) {}
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    Analyses = &AM;
    return Stage(wrap(&F)) ? PreservedAnalyses::allInSet<CFGAnalyses>()
                           : PreservedAnalyses::all();
  }
};

void start(LLVMModuleRef M) {
  PassOptions Options = {Checks, Defer, RemoveChecks, HonorAttributes};
  stage_start(M, &Options);
}

void registerStages(PassBuilder &PB) {
  Builder = &PB;
  Analyses = nullptr;
  auto Add = [](void (*Stage)(LLVMModuleRef)) {
    return [Stage](ModulePassManager &PM, auto...) {
      PM.addPass(ModuleStage(Stage));
    };
  };
  PB.registerPipelineStartEPCallback(Add(start));
  PB.registerCGSCCOptimizerLateEPCallback([](CGSCCPassManager &PM, auto) {
    PM.addPass(
        createCGSCCToFunctionPassAdaptor(FunctionStage(stage_after_inlining)));
  });
  // AMD's own callback comes first, and turns arrays into vectors.
  if (PassInstrumentationCallbacks *Hooks =
          PB.getPassInstrumentationCallbacks())
    Hooks->registerBeforeNonSkippedPassCallback([](StringRef Pass, Any IR) {
      if (const auto **F = any_cast<const Function *>(&IR))
        if (Pass == "AMDGPUPromoteAllocaToVectorPass" && Analyses)
          stage_after_inlining(wrap(*F));
    });
  PB.registerPeepholeEPCallback([](FunctionPassManager &PM, auto) {
    PM.addPass(FunctionStage(stage_peephole));
  });
  PB.registerOptimizerEarlyEPCallback(Add(stage_before_unrolling));
  PB.registerOptimizerLastEPCallback(Add(stage_last));
  PB.registerFullLinkTimeOptimizationLastEPCallback(Add(stage_link));
}

template <class Analysis> auto &analysis(BasicBlock *Block) {
  return Analyses->getResult<Analysis>(*Block->getParent());
}

Loop *loopOf(LLVMBasicBlockRef Block) {
  return analysis<LoopAnalysis>(unwrap(Block)).getLoopFor(unwrap(Block));
}

LLVMBasicBlockRef headerOf(Loop *L) {
  return L ? wrap(L->getHeader()) : nullptr;
}
} // namespace

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  PassPluginLibraryInfo Info = {};
  Info.APIVersion = LLVM_PLUGIN_API_VERSION;
  Info.PluginName = "hipsan";
  Info.PluginVersion = LLVM_VERSION_STRING;
  Info.RegisterPassBuilderCallbacks = registerStages;
  return Info;
}

void bridge_forget(LLVMValueRef Fn) {
  Analyses->clear(*unwrap<Function>(Fn), "");
}

void bridge_run_passes(LLVMValueRef Fn, const char *Pipeline) {
  FunctionPassManager PM;
  if (Error Unknown = Builder->parsePassPipeline(PM, Pipeline))
    report_fatal_error(std::move(Unknown));
  bridge_forget(Fn);
  PM.run(*unwrap<Function>(Fn), *Analyses);
  bridge_forget(Fn);
}

LLVMBasicBlockRef bridge_immediate_dominator(LLVMBasicBlockRef Block) {
  auto *Node = analysis<DominatorTreeAnalysis>(unwrap(Block))[unwrap(Block)];
  return Node && Node->getIDom() ? wrap(Node->getIDom()->getBlock()) : nullptr;
}

bool bridge_dominates(LLVMBasicBlockRef Above, LLVMBasicBlockRef Below) {
  return analysis<DominatorTreeAnalysis>(unwrap(Above))
      .dominates(unwrap(Above), unwrap(Below));
}

bool bridge_is_reachable(LLVMBasicBlockRef Block) {
  return analysis<DominatorTreeAnalysis>(unwrap(Block))
      .isReachableFromEntry(unwrap(Block));
}

LLVMBasicBlockRef bridge_loop_of(LLVMBasicBlockRef Block) {
  return headerOf(loopOf(Block));
}

LLVMBasicBlockRef bridge_parent_loop(LLVMBasicBlockRef Header) {
  return headerOf(loopOf(Header)->getParentLoop());
}

bool bridge_loop_contains(LLVMBasicBlockRef Header, LLVMBasicBlockRef Block) {
  return loopOf(Header)->contains(unwrap(Block));
}

bool bridge_may_clobber(LLVMValueRef Writer, LLVMValueRef Load) {
  auto *I = unwrap<Instruction>(Writer);
  return isModSet(
      analysis<AAManager>(I->getParent())
          .getModRefInfo(I, MemoryLocation::get(unwrap<LoadInst>(Load))));
}

LLVMBasicBlockRef bridge_preheader(LLVMBasicBlockRef Header) {
  return wrap(loopOf(Header)->getLoopPreheader());
}

bool bridge_expand_walk(LLVMBasicBlockRef Header, LLVMValueRef Pointer,
                        LLVMValueRef *First, int64_t *Step,
                        LLVMValueRef *BackEdges) {
  Loop *L = loopOf(Header);
  auto &SE = analysis<ScalarEvolutionAnalysis>(unwrap(Header));
  const SCEV *Start = SE.getSCEV(unwrap(Pointer)),
             *Count = SE.getSymbolicMaxBackedgeTakenCount(L);
  *Step = 0;
  auto *Walk = dyn_cast<SCEVAddRecExpr>(Start);
  if (Walk && Walk->getLoop() == L &&
      isa<SCEVConstant>(Walk->getStepRecurrence(SE))) {
    *Step = cast<SCEVConstant>(Walk->getStepRecurrence(SE))
                ->getAPInt()
                .getSExtValue();
    Start = Walk->getStart();
  }
#if LLVM_VERSION_MAJOR >= 22
  SCEVExpander Expander(SE, "");
#else
  SCEVExpander Expander(SE, unwrap(Header)->getModule()->getDataLayout(), "");
#endif
  Instruction *Place = L->getLoopPreheader()->getTerminator();
  if (isa<SCEVCouldNotCompute>(Count) || !SE.isLoopInvariant(Start, L) ||
      !Expander.isSafeToExpandAt(Start, Place) ||
      !Expander.isSafeToExpandAt(Count, Place))
    return false;
  *First = wrap(Expander.expandCodeFor(Start, Start->getType(), Place));
  *BackEdges = wrap(Expander.expandCodeFor(Count, Count->getType(), Place));
  return true;
}

void bridge_version_loop(LLVMBasicBlockRef Header, LLVMValueRef Condition) {
  Loop *L = loopOf(Header);
  BasicBlock *Top = L->getLoopPreheader();
  SmallVector<BasicBlock *> Blocks = {Top->splitBasicBlock(
                                Top->getTerminator())},
                            Clones, Exits;
  Blocks.append(L->block_begin(), L->block_end());
  L->getUniqueExitBlocks(Exits);
  ValueToValueMapTy Map;
  for (BasicBlock *Block : Blocks)
    Map[Block] =
        Clones.emplace_back(CloneBasicBlock(Block, Map, "", Top->getParent()));
  remapInstructionsInBlocks(Clones, Map);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      for (unsigned I = 0, N = Phi.getNumIncomingValues(); I < N; ++I)
        if (L->contains(Phi.getIncomingBlock(I))) {
          Value *Own = Phi.getIncomingValue(I), *Clone = Map.lookup(Own);
          Phi.addIncoming(Clone ? Clone : Own,
                          cast<BasicBlock>(Map[Phi.getIncomingBlock(I)]));
        }
  Top->getTerminator()->eraseFromParent();
  IRBuilder<>(Top).CreateCondBr(unwrap(Condition), Blocks[0], Clones[0]);
}

unsigned bridge_most_iterations(LLVMBasicBlockRef Header) {
  return analysis<ScalarEvolutionAnalysis>(unwrap(Header))
      .getSmallConstantMaxTripCount(loopOf(Header));
}
