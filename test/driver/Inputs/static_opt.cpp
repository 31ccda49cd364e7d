// Links, optimizes and writes a module as clang does, with only the parts of LLVM that this takes.
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;

// usage: static-opt PLUGIN [OPTION...] <IN.ll >OUT.bc
int main(int argc, char **argv) {
  PassPlugin Plugin = ExitOnError()(PassPlugin::Load(argv[1]));
  cl::ParseCommandLineOptions(argc - 1, argv + 1);
  LLVMContext Context;
  SMDiagnostic Problem;
  auto Input = parseIRFile("-", Problem, Context);
  auto M = std::make_unique<Module>("linked", Context);
  if (!Input || Linker::linkModules(*M, std::move(Input)))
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
  WriteBitcodeToFile(*M, outs());
  return verifyModule(*M, &errs());
}
