#include "tests/tools/tasks/fixture.h"

namespace spillway::test {
namespace {

std::string property(const std::string& name, const std::string& value, bool is_final = false) {
  return "<property><name>" + name + "</name><value>" + value + "</value>" +
         (is_final ? "<final>true</final>" : "") + "</property>\n";
}

class Conf : public Commands {
 protected:
  void write(const std::string& name, const std::string& properties) const {
    scratch.write(name, "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\n" +
                            properties + "</configuration>\n");
  }
};

TEST_F(Conf, TaskDefaultsAreHadoopsUnderBothNames) {
  EXPECT_EQ(ok("spillway conf io.sort.mb mapreduce.task.io.sort.mb io.sort.spill.percent "
               "io.sort.factor io.sort.record.percent mapred.reduce.parallel.copies"),
            "100\n100\n0.80\n10\nauto\n5\n");
  EXPECT_EQ(ok("spillway conf io.sort.record.percent --conf " +
               shell_quote(source_path("tools/profiles/hadoop1.xml").string())),
            "0.05\n");
}

TEST_F(Conf, EachLayerBeatsThoseBeforeItAndShowsAsTheOrigin) {
  write("core-site.xml",
        property("a", "core") + property("b", "core") + property("io.sort.mb", "1"));
  write("mapred-site.xml", property("b", "mapred") + property("c", "mapred"));
  write("job.xml",
        property("c", "job") + property("mapreduce.task.io.sort.mb", "2") + property("d", "job"));
  const std::string conf = "HADOOP_CONF_DIR=. spillway conf -D d=line --conf job.xml";
  EXPECT_EQ(ok(conf + " a b c d io.sort.mb"), "core\nmapred\njob\nline\n2\n");
  EXPECT_THAT(ok(conf), AllOf(HasSubstr("b\tmapred\t'./mapred-site.xml', line 2\n"),
                              HasSubstr("d\tline\t-D\n"),
                              HasSubstr("mapreduce.task.io.sort.factor\t10\tdefault\n")));
}

TEST_F(Conf, FinalBeatsLaterLayersUnderEitherNameWithAWarning) {
  write("site.xml", property("io.sort.mb", "7", true));
  write("job.xml", property("mapreduce.task.io.sort.mb", "8"));
  for (const char* const later :
       {"--conf job.xml", "-D mapreduce.task.io.sort.mb=8", "-D io.sort.mb=8"}) {
    const Outcome outcome = run(std::string("spillway conf --conf site.xml io.sort.mb ") + later);
    EXPECT_EQ(outcome.out, "7\n");
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("warning"), HasSubstr("final in 'site.xml', line 2")));
  }
  EXPECT_EQ(ok("spillway conf -D io.sort.mb=8 --conf site.xml io.sort.mb"), "7\n");
  EXPECT_EQ(
      stats("seq 9 | spillway sort -D io.sort.mb=8 --conf site.xml")["settings"]["io.sort.mb"], 7);
  EXPECT_EQ(stats("seq 9 | spillway sort -D io.sort.mb=9 --conf job.xml")["settings"]["io.sort.mb"],
            9);
}

TEST_F(Conf, VariablesExpandAsInHadoop) {
  SPILLWAY_NEEDS(has_hadoop(), "Hadoop's oracle");
  write("more.xml", property("included", "${a}!") + "<property name='short' value='form'/>");
  write("job.xml",
        property("a", "one") + property("one.b", "two") + property("nested", "${${a}.b}") +
            property("unknown", "${a}${nothing}${a}") + property("old", "${io.sort.mb}") +
            property("io.sort.mb", "64") + property("blank", " x ") + property("a", "") +
            property("env", "${env.SET}/${env.UNSET-u}/${env.EMPTY-v}/${env.EMPTY:-w}") +
            property("user", "${user.name}") + property("markup", "&lt;<![CDATA[&]]>") +
            "<xi:include href='more.xml'/><xi:include href='no.xml'><xi:fallback/></xi:include>");
  const std::string arguments =
      " conf a nested unknown old blank env user markup included short --conf job.xml";
  const std::string variables = "export SET=s EMPTY=; ";
  EXPECT_EQ(ok(variables + "spillway" + arguments),
            ok(variables + "hadoop" + arguments + " | cut -f2-"));
}

TEST_F(Conf, OldNamesAreHadoopsOwn) {
  SPILLWAY_NEEDS(has_hadoop(), "Hadoop's oracle");
  const std::string checked = ok(R"sh(
    spillway docs parameters >page; hadoop old-names >names
    while read -r old new _; do
      grep -qF "| \`$new\`" page || continue
      spillway conf -D "$old=zz" >said 2>&1 || true
      grep -Eq "^$new.zz|'zz' for $new" said && echo ok || echo "$new lacks $old"
    done <names | sort -u)sh");
  EXPECT_EQ(checked, "ok\n");
}

TEST_F(Conf, ABadValueNamesTheKeyItsOriginAndTheRange) {
  write("job.xml", property("mapred.job.shuffle.merge.percent", "66"));
  EXPECT_THAT(fails("spillway conf --conf job.xml"),
              AllOf(HasSubstr("'66'"), HasSubstr("mapred.job.shuffle.merge.percent"),
                    HasSubstr("'job.xml', line 2"), HasSubstr("0 to 1")));
  for (const auto& [definition, remedy] : std::map<std::string, std::string>{
           {"io.sort.mb=100x", "1 to 16777216"},
           {"mapreduce.map.memory.mb=100K", "or a size"},
           {"io.sort.spill.percent=80%", "0.001 to 1"},
           {"mapred.output.compress=yes", "true or false"},
           {"mapred.compress.map.output=1", "true, false or auto"},
           {"mapred.output.compression.type=page", "NONE, RECORD or BLOCK"},
           {"mapred.output.compression.codec=zip", "gzip"},
           {"mapred.mapoutput.key.class=org.apache.hadoop.io.IntWritabel", "IntWritable'?"},
           {"mapred.reduce.tasks='${mapred.reduce.tasks}'", "refer to itself"}}) {
    EXPECT_THAT(fails("echo a | spillway map --input - --output m -D " + definition),
                AllOf(HasSubstr("from -D"), HasSubstr(remedy)));
  }
  EXPECT_THAT(scratch.list(), ElementsAre("job.xml"));
}

TEST_F(Conf, NumbersAndFlagsMayBeSpelledAsJavaReadsThem) {
  const Json settings = stats(
      "echo a | spillway map --input - --output m -D 'io.sort.mb= 0x10 ' -D "
      "io.sort.spill.percent=0.5f -D mapred.compress.map.output=TRUE")["settings"];
  EXPECT_EQ(settings["io.sort.mb"], 16);
  EXPECT_EQ(settings["io.sort.spill.percent"], 0.5);
  EXPECT_EQ(settings["mapreduce.map.output.compress"], true);
}

TEST_F(Conf, OnlyANearMissGetsASuggestion) {
  EXPECT_THAT(run("spillway conf -D io.sort.bm=5").err, HasSubstr("did you mean 'io.sort.mb'?"));
  for (const std::string key :
       {"shuffle.parallelcopies", "merge.inmem.threshold", "mapreduce.io.sort.mb"}) {
    EXPECT_THAT(fails("spillway conf " + key), HasSubstr("did you mean 'mapreduce."));
  }
  EXPECT_THAT(fails("spillway conf IO.Sort.MB"), HasSubstr("did you mean 'io.sort.mb'?"));
  EXPECT_THAT(run("spillway conf -D my.own.key=5 -D mapreduce.framework.name=yarn").err, IsEmpty());
}

TEST_F(Conf, FilesAreReadAsEditorsSaveThem) {
  scratch.write("job.xml",
                "<Configuration>\r\n<!-- note -->\r\n<Property><Name> a </Name><Value>é"
                "</Value><Final>True</Final></Property>\r\n</Configuration>");
  EXPECT_EQ(ok("iconv -f UTF-8 -t UTF-16 job.xml >wide.xml; printf '\\xef\\xbb\\xbf' | cat - "
               "job.xml >bom.xml\n"
               "for f in job wide bom; do spillway conf --conf $f.xml -D a=b a; done"),
            "é\né\né\n");
}

TEST_F(Conf, ABadFileNamesTheLineAndTheCause) {
  for (const auto& [content, cause] : std::map<std::string, std::string>{
           {"<property><name>a</name>\n", "line 3 is not well-formed"},
           {"<property><value>1</value></property>", "line 2: the property has no <name>"},
           {"<property name='a' value='b' final='yes'/>", "true or false"},
           {"<xi:include href='gone.xml'/>", "no file 'gone.xml'"},
           {"<xi:include href='job.xml'/>", "include itself"},
           {"<setting/>", "'setting'"}}) {
    write("job.xml", content);
    EXPECT_THAT(fails("spillway conf --conf job.xml"),
                AllOf(HasSubstr("'job.xml'"), HasSubstr(cause)));
  }
  EXPECT_THAT(fails("echo a=b >job.xml; spillway conf --conf job.xml"), HasSubstr("holds no XML"));
  EXPECT_THAT(fails("spillway conf --conf /dev/zero"), HasSubstr("over the limit"));
}

TEST_F(Conf, TheReferencePageIsCurrent) {
  EXPECT_EQ(ok("spillway docs parameters"), read_file(source_path("docs/parameters.md")));
}

}  // namespace
}  // namespace spillway::test
