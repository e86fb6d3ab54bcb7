#include "cli/arguments.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "supervise.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/support/numbers.hpp"

namespace vtakit::cli {
namespace {

// Actions run after parsing, so that their exceptions do not pass through the parser.
std::function<int()> chosen_action;

}  // namespace

void Arguments::heading(const std::string& title) { app_->option_defaults()->group(title); }

void Arguments::footer(const std::string& text) { app_->footer(text); }

Arguments Arguments::subcommand(const std::string& name, const std::string& summary) {
  app_->require_subcommand(0, 1);
  return Arguments(*app_->add_subcommand(name, summary)->footer(""));
}

void Arguments::action(std::function<int()> run) {
  app_->callback([run = std::move(run)] { chosen_action = run; });
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag_callback(
      name, [&value] { value = true; }, help);
}

void Arguments::option(const std::string& name, const std::string& shown, const std::string& help,
                       Parser parse, bool many) {
  const auto parse_all = [name, parse = std::move(parse)](const CLI::results_t& values) {
    try {
      std::ranges::for_each(values, parse);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", name, error.what()));
    }
    return true;
  };
  CLI::Option* added = app_->add_option(name, parse_all, help)->type_name(shown);
  if (many) added->take_all();
  if (many && added->get_positional()) added->expected(1, -1)->allow_extra_args();
}

void Arguments::text(const std::string& name, const std::string& shown, std::string& value,
                     const std::string& help) {
  option(name, shown, help, [&value](const std::string& typed) { value = typed; });
}

void Arguments::texts(const std::string& name, const std::string& shown,
                      std::vector<std::string>& values, const std::string& help) {
  option(
      name, shown, help, [&values](const std::string& typed) { values.push_back(typed); }, true);
}

void Arguments::require(const std::string& name) { app_->get_option(name)->required(); }

void Arguments::choose(const std::string& name, const std::vector<std::string>& names,
                       size_t preset, const std::string& help,
                       const std::function<void(size_t)>& set) {
  option(name, "NAME", fmt::format("{}: {} [{}]", help, fmt::join(names, ", "), names.at(preset)),
         [names, set](const std::string& typed) { set(parse_choice(typed, names)); });
}

int main(int argc, char** argv, const std::string& summary,
         const std::function<void(Arguments&)>& declare) {
  const bool json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
  CLI::App app(summary, std::filesystem::path(argv[0]).filename().string());
  return supervise(json, [&] {
    app.set_version_flag("--version", "vtakit " VTAKIT_VERSION);
    Arguments arguments(app);
    declare(arguments);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app.exit(request);
    } catch (const CLI::ParseError& error) {
      throw Error(fmt::format("{}; see --help", error.what()));
    }
    if (!chosen_action) throw Error("a subcommand is required\n\n" + app.help());
    return chosen_action();
  });
}

}  // namespace vtakit::cli
