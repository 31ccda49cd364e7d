// The subcommands of `hipsan`. argv[0] is the subcommand's name.
#ifndef HIPSAN_DRIVER_COMMANDS_H
#define HIPSAN_DRIVER_COMMANDS_H

int run_command(int argc, char **argv);
int report_command(int argc, char **argv);
int flags_command(int argc, char **argv);
int info_command(int argc, char **argv);
int options_command(int argc, char **argv);

#endif
