#include "libsort/formats/csv/units.h"

#include <algorithm>
#include <string>

#include "libsort/base/bytes.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

// Each has a space on both sides. Their case counts, so that initials are not taken for them.
constexpr std::string_view kUnitSymbols =
    " m km cm mm um nm in ft mi ha g kg mg ug ng t lb lbs oz L l mL ml dL s ms us ns sec min h hr d"
    " yr K C F degC degF deg rad Pa hPa kPa MPa bar mbar dbar psi atm N kN J kJ MJ cal kcal W kW MW"
    " Wh kWh MWh V mV kV A mA Hz kHz MHz GHz dB mol mmol umol ppm ppb ppt psu PSU NTU mph kph kt"
    " rpm bpm mmHg B kB KB MB GB TB KiB MiB GiB bp kb px pcs EUR USD GBP CHF JPY UTC ";

constexpr std::string_view kUnitWords =
    " metre meter millimetre millimeter centimetre centimeter kilometre kilometer mile feet inches"
    " gram kilogram tonne ton pound litre liter second minute hour day week month year degree"
    " celsius fahrenheit kelvin percent count number piece unit byte euro dollar volt watt knot"
    " thousand million yyyy-mm-dd ";

bool is_listed(std::string_view list, std::string_view word) {
  return !word.empty() && list.find(std::string(" ").append(word) += ' ') != list.npos;
}

}  // namespace

bool is_unit(std::string_view cell) {
  for (const std::string_view sign : {"%", "°", "µ", "μ", "‰", "$", "€", "£", "1/"}) {
    if (consume(cell, sign)) return cell.empty() || !is_digit(cell[0]);
  }
  // The first factor of a product, a quotient or a power speaks for it.
  std::string word(cell.substr(0, cell.find_first_of(" /*^23\xc2")));
  if (is_listed(kUnitSymbols, word)) return true;
  std::transform(word.begin(), word.end(), word.begin(), ascii_lower);
  if (is_listed(kUnitWords, word)) return true;
  return word.ends_with('s') && is_listed(kUnitWords, word.substr(0, word.size() - 1));
}

}  // namespace spillway
