// Workbooks made from the XML of their sheets.
#pragma once

#include <fmt/format.h>
#include <zlib.h>

#include <map>
#include <string>
#include <vector>

namespace bayeslogit::testing {

using ZipParts = std::map<std::string, std::string>;

// Without compression. Each part claims to unpack to `claimed` bytes, unless that is 0.
inline std::string zipped(const ZipParts& parts, std::uint32_t claimed = 0) {
  const auto bytes = [](std::uint64_t value, int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += static_cast<char>(value >> 8 * i);
    return text;
  };
  std::string body;
  std::string directory;
  for (const auto& [name, text] : parts) {
    const std::string header =
        bytes(20, 2) + bytes(0, 8) + bytes(crc32(0, reinterpret_cast<const Bytef*>(text.data()), text.size()), 4) +
        bytes(text.size(), 4) + bytes(claimed > 0 ? claimed : text.size(), 4) + bytes(name.size(), 4);
    directory +=
        fmt::format("PK\1\2{}{}{}{}{}{}", bytes(20, 2), header, bytes(0, 8), bytes(0, 2), bytes(body.size(), 4), name);
    body += fmt::format("PK\3\4{}{}{}", header, name, text);
  }
  return body + directory + "PK\5\6" + bytes(0, 4) + bytes(parts.size(), 2) + bytes(parts.size(), 2) +
         bytes(directory.size(), 4) + bytes(body.size(), 4) + bytes(0, 2);
}

// The sheets are named S1, S2 and so on, and each is given as its rows. The styles 1 to 4 are a built-in date, a date
// with its time, a time, and a number with the word "days". The shared strings are "x", "a b" and "東京".
inline ZipParts workbook_parts(const std::vector<std::string>& sheets, bool from_1904 = false) {
  const auto link = [](const std::string& id, const char* kind, const std::string& target) {
    return fmt::format(R"(<Relationship Id="{}" Type="relationships/{}" Target="{}"/>)", id, kind, target);
  };
  ZipParts parts;
  std::string links = link("a", "styles", "styles.xml") + link("b", "sharedStrings", "/xl/sharedStrings.xml");
  std::string list;
  for (std::size_t i = 1; i <= sheets.size(); ++i) {
    links += link(fmt::format("r{}", i), "worksheet", fmt::format("sheet{}.xml", i));
    list += fmt::format(R"(<sheet name="S{0}" sheetId="{1}" r:id="r{0}"/>)", i, 9 - i);
    parts[fmt::format("xl/sheet{}.xml", i)] = "<worksheet><sheetData>" + sheets[i - 1] + "</sheetData></worksheet>";
  }
  parts["_rels/.rels"] = "<Relationships>" + link("a", "officeDocument", "xl/workbook.xml") + "</Relationships>";
  parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links + "</Relationships>";
  parts["xl/workbook.xml"] =
      fmt::format(R"(<workbook><workbookPr date1904="{:d}"/><sheets>{}</sheets></workbook>)", from_1904, list);
  parts["xl/styles.xml"] = R"(<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-409]d\-mmm\-yy h:mm"/>
      <numFmt numFmtId="165" formatCode="[Red]0 &quot;days&quot;"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
      <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="20"/><xf numFmtId="165"/></cellXfs>
      </styleSheet>)";
  parts["xl/sharedStrings.xml"] = R"(<sst><si><t>x</t></si><si><r><t>a </t></r><r><t>b</t></r></si>
      <si><t>東京</t><rPh><t>トウキョウ</t></rPh></si></sst>)";
  return parts;
}

}  // namespace bayeslogit::testing
