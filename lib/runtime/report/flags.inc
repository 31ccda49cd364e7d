// The options: FLAG(type, name, default, help). This table yields the fields,
// the parser, `help=1` and the reference page. Defaults are spelled as a user
// would spell them.

FLAG(Bool, report, "1",
     "Check kernels and report errors. 0 runs the unchanged kernels.")
FLAG(Bool, halt_on_error, "1",
     "End the program after the first launch or call that fails. 0 goes on, "
     "and reports each site once.")
FLAG(Status, exitcode, "1",
     "The exit status of a process that reported an error.")
FLAG(Bool, abort_on_error, "0", "End with abort() instead of an exit status.")
FLAG(Bool, detect_leaks, "0",
     "List the allocations that are still live at exit.")
FLAG(Bool, detect_misaligned, "1", "Report misaligned accesses.")
FLAG(Bool, detect_widened_atomics, "1",
     "Report 8- and 16-bit atomics whose 32-bit word leaves the object.")
FLAG(Strictness, strict_bounds, "base",
     "Which pointers may not reach another live allocation: all, none, or base "
     "(those equal to an allocation's base).")
FLAG(Bool, remove_checks, "1",
     "Run less checked code where a launch is proved safe. 0 always runs the "
     "checked copy.")
FLAG(Count, redzone, "256", "Bytes left unused behind each allocation.")
FLAG(Count, quarantine_size_mb, "256",
     "MiB of freed memory that is held back to find use after free.")
FLAG(Depth, malloc_context_size, "30",
     "Host frames kept for each allocation, free and launch.")
FLAG(Text, include_kernels, "",
     "Check only the kernels whose names match one of these patterns, "
     "separated by semicolons.")
FLAG(Text, exclude_kernels, "",
     "Do not check the kernels whose names match one of these patterns, "
     "separated by semicolons.")
FLAG(Text, suppressions, "", "A file of findings to leave out.")
FLAG(Bool, print_suppressions, "1",
     "List the suppressions that were used, at exit.")
FLAG(Text, log_path, "stderr",
     "Write reports to stderr, stdout or the file PATH.PID. %p stands for the "
     "process id and %q{NAME} for an environment variable.")
FLAG(Text, json_path, "",
     "Also append findings to this file, as JSON Lines. It takes log_path's "
     "placeholders.")
FLAG(Color, color, "auto",
     "Colour reports: auto (on a terminal), always or never.")
FLAG(Count, print_stats, "0",
     "1 prints how many launches were proved, checked and unchecked, at exit. "
     "2 also lists each kernel.")
FLAG(Bool, help, "0", "Print this list.")
