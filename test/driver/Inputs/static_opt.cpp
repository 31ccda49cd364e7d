// Runs the -O2 pipeline with a plugin, in a program that has only the parts of LLVM that it uses.
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;

// usage: static-opt PLUGIN [OPTION...] <IN.ll >OUT.ll
int main(int argc, char **argv) {
  PassPlugin Plugin = ExitOnError()(PassPlugin::Load(argv[1]));
  cl::ParseCommandLineOptions(argc - 1, argv + 1);
  LLVMContext Context;
  SMDiagnostic Problem;
  auto M = parseIRFile("-", Problem, Context);
  if (!M)
    return 2;

  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder;
  Plugin.registerPassBuilderCallbacks(Builder);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  Builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2).run(*M, Modules);
  outs() << *M;
  return verifyModule(*M, &errs());
}
