// Hadoop's keys and Streaming's rules are honoured or refused.
#include "tests/tools/tasks/job_fixture.h"

namespace spillway::test {
namespace {

TEST_F(Job, ACachedProgramBeatsTheSystemsAndCanStillRunThat) {
  scratch.write("sum", "#!/bin/sh\nawk '{ total += $1 } END { print total }'\n");
  EXPECT_EQ(ok("spillway job -files sum -input in -output out -reducer sum; cat out/part*"),
            "780\t\n");
  EXPECT_EQ(ok("job --file sum --reducer 'cd /; cut -f1 | sum'; cat out/part*"), "780\t\n");
  scratch.write("wrapper",
                "#!/bin/sh\n[ -z \"$INSIDE\" ] || exit 1\nINSIDE=1 sort -nr | sed -n 1p\n");
  EXPECT_EQ(ok("mkdir \"it's here\"; job -T \"it's here\" -files wrapper#sort -reducer sort; cat "
               "out/part*"),
            "39\t\n");
  // A file that merely lies in the current directory is no program.
  EXPECT_EQ(ok("echo data >wc; job --reducer 'wc -l'; cat out/part*"), "40\t\n");
}

// The values of A, B, C and E are those that Hadoop's Apps.setEnvFromInputProperty() gives.
TEST_F(Job, VariablesComeFromListsAndFromKeysOfTheirOwnInJobsAndInTasks) {
  scratch.write("show", "cat >/dev/null; echo \"$A $B $C $E $P $R $S $T\"");
  const std::string keys =
      " -D x=1 -D 'mapreduce.map.env=A=1,B=2,E=$A,P=$P:more' -D 'mapreduce.map.env.B=x,y=$Q' "
      "-D 'mapreduce.map.env.C=${x}' -D mapreduce.reduce.env.R=r -D mapred.child.env.C=child "
      "-D mapreduce.admin.user.env=A=site,S=site -D 'stream.addenvironment=T=t U=u'";
  const std::string inherited = "unset A B C E R S T; export P=p Q=q; ";
  const std::string of_maps = "1 x,y=q 1 1 p:more  site t\t\n";
  const std::string of_reduces = "site  child  p r site t\t\n";
  EXPECT_EQ(
      ok(inherited + "job --mapper 'sh show' --reducers 0" + keys + " 2>&1; cat out/part-m-00000"),
      of_maps);
  EXPECT_EQ(ok(inherited + "job --reducer 'sh show'" + keys + "; cat out/part*"), of_reduces);
  EXPECT_EQ(
      ok(inherited + "spillway map --input in/0 --output - --reducers 0 --mapper 'sh show'" + keys),
      of_maps);
  EXPECT_EQ(ok(inherited +
               "spillway map --input in/0 --output m\n"
               "spillway reduce --partition 0 --output - m --reducer 'sh show'" +
               keys),
            of_reduces);
}

TEST_F(Job, AKeyThatRefersToItselfReachesCommandsAsItIsWritten) {
  const std::string keys = " -D 'foo=${foo}' -D x=1 -D 'bar=${x}-${bar}' -D 'p=${q}' -D 'q=${p}'";
  EXPECT_EQ(ok("job --reducer 'cat >/dev/null; echo $foo $bar $p'" + keys + "; cat out/part*"),
            "${foo} ${x}-${bar} ${q}\t\n");
  EXPECT_EQ(ok("spillway conf foo bar" + keys), "${foo}\n${x}-${bar}\n");
  EXPECT_THAT(ok("spillway conf" + keys), HasSubstr("\np\t${q}\t"));
  EXPECT_THAT(fails("spillway conf p" + keys), HasSubstr("refer to itself"));
}

TEST_F(Job, AKeyThatWouldChangeTheResultInAWayThatIsNotOfferedIsRefused) {
  for (const std::string setting :
       {"stream.map.input=typedbytes", "stream.map.output=rawbytes", "stream.reduce.input=rawbytes",
        "stream.reduce.output=keyonlytext",
        "stream.map.input.writer.class=org.apache.hadoop.streaming.io.RawBytesInputWriter",
        "mapreduce.input.pathFilter.class=my.Filter", "mapred.skip.map.max.skip.records=1",
        "mapreduce.job.combiner.group.comparator.class=my.Groups",
        "mapred.output.committer.class=my.FileOutputCommitter",
        "mapreduce.job.working.dir=/elsewhere", "mapreduce.output.basename=../part"}) {
    const std::string key = setting.substr(0, setting.find('='));
    EXPECT_THAT(fails("job --mapper cat -D " + setting), HasSubstr(key));
    EXPECT_THAT(fails("spillway map --input in/0 --output m --mapper cat -D " + setting),
                HasSubstr(key));
  }
  EXPECT_THAT(fails("job -D fs.defaultFS=hdfs://name"), HasSubstr("file:///"));
  EXPECT_THAT(scratch.list(), ElementsAre("in"));

  scratch.write(
      "core-site.xml",
      "<configuration><property name='fs.defaultFS' value='hdfs://name'/></configuration>");
  EXPECT_EQ(
      ok("HADOOP_CONF_DIR=. job --mapper cat -D stream.map.input=TEXT -D "
         "mapreduce.map.skip.maxrecords=0 "
         "-D mapred.output.committer.class=org.apache.hadoop.mapred.FileOutputCommitter 2>&1; " +
         all_numbers),
      "");
}

TEST_F(Job, KeysNameThePartsLeaveOutTheMarkAndPassOverDirectories) {
  ok("mkdir in/deep; echo 99 >in/deep/file\n"
     "job -D mapreduce.output.basename=parts -D "
     "mapreduce.fileoutputcommitter.marksuccessfuljobs=false "
     "-D mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs=true; " +
     all_numbers);
  EXPECT_THAT(scratch.list("out"), ElementsAre("parts-r-00000"));
}

}  // namespace
}  // namespace spillway::test
