// Java's Float.toString and Double.toString, as specified since Java 19: the fewest digits that
// identify the number, but at least two. Older versions sometimes print more digits than that.
#pragma once

#include <string>

namespace spillway {

void append_java_float(std::string& out, float value);
void append_java_float(std::string& out, double value);

}  // namespace spillway
