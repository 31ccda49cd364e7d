add_library(hipsan_proof STATIC
  choices.c conditions.c evaluator.c facts.c form.c loops.c operators.c prover.c read_program.c run_program.c)
