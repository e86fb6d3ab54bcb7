#include "command.hpp"

int main(int argc, char** argv) {
  using namespace vtakit::cli;
  return vtakit::cli::main(
      argc, argv, "Runs, checks and measures programs for the VTA accelerator.",
      [](Arguments& arguments) {
        arguments.footer(
            "Exit status: 0 success, 1 the program under test is wrong, 2 bad usage or input.");
        for (const auto& [name, subcommand] : subcommands()) {
          Arguments own = arguments.subcommand(name, subcommand.summary);
          subcommand.declare(own);
        }
      });
}
