#include "bayeslogit/data/table/formats/xml_archive.hpp"

#include <expat.h>
#include <fcntl.h>
#include <unistd.h>
#include <zip.h>

#include "bayeslogit/data/table/formats/late_library.hpp"

namespace bayeslogit {
namespace {

struct ZipAndExpat {
  LateLibrary libzip;
  LateLibrary expat;
  BAYESLOGIT_IMPORT(libzip, zip_fdopen);
  BAYESLOGIT_IMPORT(libzip, zip_discard);
  BAYESLOGIT_IMPORT(libzip, zip_stat);
  BAYESLOGIT_IMPORT(libzip, zip_fopen_index);
  BAYESLOGIT_IMPORT(libzip, zip_fread);
  BAYESLOGIT_IMPORT(libzip, zip_fclose);
  BAYESLOGIT_IMPORT(expat, XML_ParserCreate);
  BAYESLOGIT_IMPORT(expat, XML_ParserFree);
  BAYESLOGIT_IMPORT(expat, XML_SetUserData);
  BAYESLOGIT_IMPORT(expat, XML_SetElementHandler);
  BAYESLOGIT_IMPORT(expat, XML_SetCharacterDataHandler);
  BAYESLOGIT_IMPORT(expat, XML_SetStartDoctypeDeclHandler);
  BAYESLOGIT_IMPORT(expat, XML_Parse);
  BAYESLOGIT_IMPORT(expat, XML_StopParser);
};

const ZipAndExpat& libraries_for(const std::string& file) {
  static const ZipAndExpat loaded{{BAYESLOGIT_ZIP, file}, {BAYESLOGIT_EXPAT, file}};
  return loaded;
}

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

// One part on its way through Expat.
struct Parsing {
  const XmlArchive& archive;
  const ZipAndExpat& api;
  const XmlArchive::Handlers& handlers;
  XML_Parser parser;
  std::string text;
  std::size_t depth = 0;
  std::size_t bytes_since_tag = 0;
  bool is_stopped = false;
  std::exception_ptr failure;

  // No exception may pass through the library. `step` returns whether to go on.
  template <class Step>
  static void guarded(void* context, const Step& step) {
    auto& self = *static_cast<Parsing*>(context);
    try {
      if (self.is_stopped || step(self)) return;
    } catch (...) {
      self.failure = std::current_exception();
    }
    self.is_stopped = true;
    self.api.XML_StopParser(self.parser, XML_FALSE);
  }

  void attach() {
    api.XML_SetUserData(parser, this);
    const auto on_start = [](void* context, const char* name, const char** attributes) {
      guarded(context, [&](Parsing& self) {
        if (++self.depth > 200) self.archive.fail_as_damaged("its XML nests too deeply");
        self.text.clear();
        self.bytes_since_tag = 0;
        self.handlers.on_start({local_name(name), attributes});
        return true;
      });
    };
    const auto on_end = [](void* context, const char* name) {
      guarded(context, [&](Parsing& self) {
        --self.depth;
        return !self.handlers.on_end || self.handlers.on_end(local_name(name), self.text);
      });
    };
    api.XML_SetElementHandler(parser, on_start, on_end);
    api.XML_SetCharacterDataHandler(parser, [](void* context, const char* characters, int size) {
      guarded(context, [&](Parsing& self) {
        self.text.append(characters, size);
        return true;
      });
    });
    // Entities could make a small part unpack without end.
    api.XML_SetStartDoctypeDeclHandler(parser, [](void* context, const char*, const char*, const char*, int) {
      guarded(context, [](Parsing& self) -> bool { self.archive.fail_as_damaged("its XML has a document type"); });
    });
  }
};

}  // namespace

std::string_view XmlElement::operator[](std::string_view attribute) const {
  for (const char** pair = attributes; *pair; pair += 2) {
    if (local_name(pair[0]) == attribute && !std::string_view(pair[0]).starts_with("xmlns")) return pair[1];
  }
  return {};
}

XmlArchive::XmlArchive(const Input& input) : name_(input.name()) {
  const ZipAndExpat& api = libraries_for(name_);
  const int descriptor = fcntl(input.file().descriptor(), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) fail_to("open", name_);
  zip* const opened = api.zip_fdopen(descriptor, 0, nullptr);
  if (!opened) {
    close(descriptor);
    fail_as_damaged("it has no list of its parts");
  }
  zip_.reset(opened, api.zip_discard);
}

bool XmlArchive::has(const std::string& part) const {
  zip_stat_t entry;
  return libraries_for(name_).zip_stat(zip_.get(), part.c_str(), ZIP_FL_NOCASE, &entry) == 0;
}

void XmlArchive::read(const std::string& part, const Handlers& handlers, std::uint64_t limit) {
  const ZipAndExpat& api = libraries_for(name_);
  zip_stat_t entry;
  if (api.zip_stat(zip_.get(), part.c_str(), ZIP_FL_NOCASE, &entry) != 0) fail_as_damaged("it lacks " + quote(part));
  if (entry.encryption_method != ZIP_EM_NONE)
    fail(Fault::data, "{} is encrypted. Save it without a password.", printable(name_));
  if (entry.size > limit) fail_as_too_large(limit == most_bytes ? "1 GiB" : fmt::format("{} MiB", limit >> 20));
  // Cells have addresses, so a real sheet packs about tenfold.
  if (entry.size > (64U << 20) && entry.size / 100 > entry.comp_size) fail_as_too_large("100 times its size");
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> packed(api.zip_fopen_index(zip_.get(), entry.index, 0),
                                                                  api.zip_fclose);
  if (!packed) fail_as_damaged(quote(part) + " cannot be unpacked");
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(api.XML_ParserCreate(nullptr),
                                                                            api.XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  Parsing parsing{*this, api, handlers, parser.get()};
  parsing.attach();
  std::string buffer(std::min<std::uint64_t>(entry.size + 1, 1 << 18), '\0');
  for (std::uint64_t total = 0;;) {
    const zip_int64_t count = api.zip_fread(packed.get(), buffer.data(), buffer.size());
    if (count < 0 || (total += count) > entry.size) fail_as_damaged(quote(part) + " fails its check");
    if ((unpacked_ += count) > most_bytes) fail_as_too_large("1 GiB");
    if ((parsing.bytes_since_tag += count) > most_record_bytes) fail_as_too_large("16 MiB for one cell");
    const XML_Status status = api.XML_Parse(parser.get(), buffer.data(), static_cast<int>(count), count == 0 ? 1 : 0);
    if (parsing.failure) std::rethrow_exception(parsing.failure);
    if (!parsing.is_stopped && status != XML_STATUS_OK) fail_as_damaged(quote(part) + " is not sound XML");
    if (parsing.is_stopped || count == 0) return;
  }
}

void XmlArchive::fail_as_damaged(std::string_view sign) const {
  fail(Fault::data, "{} is a workbook that is damaged or cut short: {}. Copy it again, or open it and save it anew.",
       printable(name_), sign);
}

void XmlArchive::fail_as_too_large(std::string_view limit) const {
  fail(Fault::data, "{} unpacks past the limit of {}. Save the table alone as CSV, which may have any length.",
       printable(name_), limit);
}

}  // namespace bayeslogit
