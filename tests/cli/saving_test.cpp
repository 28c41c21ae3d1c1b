#include <doctest/doctest.h>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

// a.csv and b.csv are halves of one table, and m.json is trained on the first.
class TrainedFolder : public Shell {
 public:
  TrainedFolder() {
    run("head -201 $DATA/pima.csv >a.csv; sed 2,201d $DATA/pima.csv >b.csv; bayeslogit train a.csv -q -o m.json; mkdir "
        "old; cp *.* old");
  }

  void check_unchanged() const {
    for (const std::string name : {"a.csv", "b.csv", "m.json"}) CHECK(read(name) == read("old/" + name));
    CHECK(run("ls -A").out.find(".tmp") == std::string::npos);
  }
};

TEST_CASE("no output replaces an input, by any name") {
  const TrainedFolder shell;
  shell.run("ln -s a.csv soft; ln a.csv hard; ln -s . here; ln -s m.json model");
  for (const std::string command :
       {"train a.csv -o a.csv", "train b.csv a.csv -o soft", "train soft -o here/a.csv", "train a.csv -o hard",
        "train - -o a.csv <a.csv", "update b.csv -m m.json -o b.csv", "report m.json -o model", "report m.json -o soft",
        "report m.json --data - -o a.csv <a.csv", "evidence m.json --search -o a.csv",
        "evidence m.json --search -o model"}) {
    shell.refuses(1, "bayeslogit " + command + " --force", {"would replace", "-o"});
  }
  shell.refuses(1, "bayeslogit predict -m m.json a.csv >>hard", {"standard output", "a.csv"});
  shell.check_unchanged();
}

TEST_CASE("a command that cannot print leaves the old model") {
  const TrainedFolder shell;
  for (const std::string command : {"update b.csv -m m.json", "update b.csv -m m.json --json", "train b.csv -o m.json",
                                    "evidence old/m.json --search -o m.json"}) {
    shell.refuses(1, "bayeslogit " + command + " >/dev/full", {"standard output"});
  }
  shell.check_unchanged();
  CHECK(shell.run("bayeslogit update b.csv -m m.json --json").number("/rows/used") == 532);
}

TEST_CASE("an update whose reader has gone still saves the model") {
  const TrainedFolder shell;
  shell.run("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; bayeslogit update b.csv -m m.json >&4");
  shell.refuses(1, "bayeslogit update b.csv -m m.json", {"already learned"});
}

TEST_CASE("a model that is a mount point is saved, and kept whole if that fails") {
  const TrainedFolder shell;
  const auto mounted = [](const std::string& script) {
    return "unshare -rm bash -c 'mount --bind m.json inside.json && " + script + "'";
  };
  if (shell.attempt("touch inside.json; " + mounted("true")).status != 0) {
    MESSAGE("skipped: this system allows no private mounts");
    return;
  }
  shell.refuses(1, mounted("ulimit -f 8 && bayeslogit train b.csv --method sample -q -o inside.json"),
                {"cannot write"});
  shell.check_unchanged();
  shell.run(mounted("bayeslogit update b.csv -m inside.json"));
  shell.refuses(1, "bayeslogit update b.csv -m m.json", {"already learned"});
}

TEST_CASE("the work goes on when no thread can start") {
  // A thread's stack is as large as this limit, and no system has that much to map.
  const Shell shell;
  const std::string train = "bayeslogit train $DATA/pima.csv --method sample --json --threads ";
  const Outcome starved =
      shell.attempt("ulimit -s $((1 << 38)) && bayeslogit --version > /dev/null || exit 77; " + train + "4");
  if (starved.status == 77) {
    MESSAGE("skipped: the limit on the stack cannot be raised, or a sanitizer cannot start under it");
    return;
  }
  CHECK(starved.out == shell.run(train + "1").out);
}

TEST_CASE("a descriptor is written to, and the file behind it is not replaced") {
  const TrainedFolder shell;
  shell.run("ln -s /dev/stdout link");
  for (const std::string output :
       {"/dev/stdout >>log", "/dev/stdout --force >>log", "/dev/fd/3 3>>log", "link >>log"}) {
    shell.run("echo earlier >log; bayeslogit report m.json -o " + output);
    CHECK(shell.read("log").starts_with("earlier\n<!DOCTYPE"));
    CHECK(shell.read("log").ends_with("</html>\n"));
  }
  shell.run("(echo before; bayeslogit train a.csv -q -o /dev/stdout; echo after) >log");
  CHECK(shell.read("log") == "before\n" + shell.read("m.json") + "after\n");
  shell.run("echo earlier >log; exec 7>>log; bayeslogit train a.csv -q -o /proc/$$/fd/7; true");
  CHECK(shell.read("log") == "earlier\n" + shell.read("m.json"));
  shell.refuses(1, "bayeslogit train a.csv -o /dev/fd/3 3<b.csv", {"cannot write"});
  shell.refuses(1, "bayeslogit train b.csv -o /dev/stdout >>m.json", {"leads to a model"});
  shell.refuses(2, "bayeslogit update b.csv -m /dev/stdin <m.json", {"-o"});
  shell.check_unchanged();
}

TEST_CASE("a model that goes to standard output is not mixed with its summary") {
  const TrainedFolder shell;
  for (const std::string redirection : {">new.json", "| cat >new.json"}) {
    check_phrases(shell.run("bayeslogit train a.csv -o /dev/stdout " + redirection).err, {"Modelling"});
    CHECK(shell.read("new.json") == shell.read("m.json"));
  }
}

TEST_CASE("sixteen threads fit within a limit on address space") {
  const Shell shell;
  if (shell.attempt("ulimit -v 1000000; bayeslogit --version").status != 0) {
    MESSAGE("skipped: a sanitizer needs more address space than that");
    return;
  }
  shell.run(
      "(cat $DATA/pima.csv; for i in {1..9}; do sed 1d $DATA/pima.csv; done) >ten.csv; "
      "(cat ten.csv; for i in {1..199}; do sed 1d ten.csv; done) >d.csv");
  const std::string train = "bayeslogit train d.csv --method laplace --json --threads ";
  const std::string unlimited = shell.run(train + "2").out;
  for (const std::string limit : {"-v 1000000", "-v 400000", "-d 250000"})
    CHECK(shell.run("ulimit " + limit + "; " + train + "16").out == unlimited);
}

}  // namespace
}  // namespace bayeslogit::testing
