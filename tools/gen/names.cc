#include "tools/gen/names.h"

#include "tools/gen/kinds.h"
#include "tools/gen/random_generator.h"

namespace spillway::gen {
namespace {

// The lists stay packed: the formatter would give each accented name a line of its own.
// clang-format off
constexpr ShortText kGivenNames[] = {
    "Maria", "María", "José", "Jose", "Anna", "Jean", "Zoë", "Zoe", "André", "Andre", "Andrés",
    "Émile", "Emile", "Émilie", "Emily", "Jürgen", "Jurgen", "Søren", "Sören", "François",
    "Françoise", "René", "Renée", "Rene", "Chloé", "Chloe", "Inès", "Inés", "Ines", "João",
    "Łukasz", "Lukas", "Lukáš", "Björn", "Bjørn", "Åsa", "Asa", "Øystein", "Özlem", "Ömer",
    "Omar", "Çağla", "Jiří", "Tomáš", "Tomás", "Thomas", "Małgorzata", "Noël", "Noel", "Hélène",
    "Helene", "Seán", "Sean", "Siobhán", "Ángel", "Angel", "Raúl", "Iñigo", "Máté", "Zsófia",
    "Ştefan", "Stefan", "Štěpán", "Dvořka", "Þóra", "Günther", "Maëlle", "Léa", "Lea", "Óscar",
    "Oscar", "John", "James", "Mary", "David", "Sarah", "Wei", "Aisha", "Priya", "Kenji", "Olga",
    "Nguyên", "Đức", "Željko", "Éva", "Eva", "Mónica", "Monica", "Jérôme", "Anaïs", "Loïc",
    "Agnès", "Václav", "Kōji", "Ælfred", "D'Arcy", "DeShawn"};
constexpr ShortText kParticles[] = {
    "de ", "De ", "van ", "Van ", "van der ", "von ", "O'", "d'", "D'", "Mc", "Mac", "de la ",
    "Le ", "al-", "St. ", "O’"};
constexpr ShortText kStems[] = {
    "Mar", "Már", "Gar", "Ander", "Mül", "Mul", "Muel", "Fern", "Gonz", "Rodr", "Sán", "San",
    "Lef", "Dub", "Nov", "Dvoř", "Kowal", "Wiśn", "Jør", "Jor", "Jo", "Ål", "Al", "Öz", "Oz",
    "Çel", "Cel", "Schr", "Sch", "Bj", "Lind", "Lönn", "Pér", "Per", "Ló", "Lo", "Hern", "Côt",
    "Cot", "Bé", "Be", "Čer", "Šim", "Sim", "Žuk", "Łap", "Lap", "Ø", "Ås", "Ek", "Én", "Ib",
    "Nú", "Nu", "Qu", "Th", "Vás", "Vas", "Weiß", "Weiss", "Yıl", "Zieg", "Bran", "Conn", "Don",
    "Ken", "Wil", "Har", "Rob", "Kov", "Hor", "Tak", "Ngu"};
constexpr ShortText kMiddles[] = {
    "a", "á", "e", "é", "è", "i", "í", "o", "ó", "ö", "u", "ü", "an", "en", "ín", "el", "ar",
    "er", "or", "ell", "and", "ing", "ück", "ańc", "äck", "ov", "ich", "ast", "ør", "ern"};
constexpr ShortText kNameEndings[] = {
    "ez", "es", "son", "sen", "ssøn", "ski", "ská", "ová", "ić", "ic", "er", "mann", "berg",
    "ström", "strom", "gård", "ière", "iere", "eau", "ault", "ño", "no", "ini", "elli", "escu",
    "oğlu", "ly", "ney", "ton", "as", "ão", "ak", "ák"};
// clang-format on

void write_simple_family_name(Cursor& out, Random& random) {
  out.word(random.pick_skewed(kStems));
  if (!random.one_in(4)) out.word(random.pick(kMiddles));
  out.word(random.pick_skewed(kNameEndings));
}

class Names final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  void write_record(Cursor& out) override {
    char* const start = out.position();
    write_family_name(out, random_);
    write_given_name(out.text(", "), random_);
    out.put('\n');
    // Some were typed without the shift key.
    if (random_.one_in(25)) std::transform(start, out.position(), start, lower_ascii);
  }

 private:
  static char lower_ascii(char byte) {
    return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  }
};

}  // namespace

void write_given_name(Cursor& out, Random& random) {
  out.word(random.pick_skewed(kGivenNames));
  if (random.one_in(4)) out.put("- "[random.below(2)]).word(random.pick(kGivenNames));
}

void write_family_name(Cursor& out, Random& random) {
  if (random.one_in(8)) out.word(random.pick(kParticles));
  write_simple_family_name(out, random);
  if (random.one_in(8)) write_simple_family_name(out.put("- "[random.below(2)]), random);
}

std::unique_ptr<Generator> make_names(std::uint64_t seed) { return std::make_unique<Names>(seed); }

}  // namespace spillway::gen
