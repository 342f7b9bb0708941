package wattmesh.examples;

import static java.util.Comparator.comparingLong;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import wattmesh.examples.BargainIndex.Bargain;
import wattmesh.examples.ClickAnalysis.Click;
import wattmesh.examples.ClickAnalysis.Report;
import wattmesh.examples.ClickAnalysis.Traffic;
import wattmesh.examples.ClickAnalysis.Visit;
import wattmesh.examples.TweetAnalysis.Tweet;
import wattmesh.examples.TweetAnalysis.Verdict;

/** Each job runs on a Flink cluster inside this JVM. */
class JobsTest {
  private static StreamExecutionEnvironment flink(int parallelism) {
    var settings =
        Map.of(
            "taskmanager.numberOfTaskSlots", "6",
            "rest.bind-address", "127.0.0.1",
            "jobmanager.bind-host", "127.0.0.1",
            "taskmanager.bind-host", "127.0.0.1",
            "taskmanager.host", "127.0.0.1",
            // Kryo would be several times slower, and change what the jobs cost.
            "pipeline.generic-types", "false");
    return StreamExecutionEnvironment.createLocalEnvironment(parallelism, Configuration.fromMap(settings));
  }

  private static <T> List<T> results(DataStream<T> stream) throws Exception {
    return stream.executeAndCollect(100_000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"local", "global"})
  void countsEveryWordHoweverSentencesAreShuffled(String shuffle) throws Exception {
    var sentences = LongStream.range(0, 1000).mapToObj(SentenceWordCount::sentence).toList();
    var expected = new HashMap<String, Long>();
    for (String word : String.join(" ", sentences).split(" ")) expected.merge(word, 1L, Long::sum);

    var shuffled = Options.of("--shuffle", shuffle).shuffle(flink(2).fromData(sentences));
    var updates = results(SentenceWordCount.count(shuffled));

    var counts = new HashMap<String, Long>();
    for (var update : updates) counts.put(update.f0, update.f1);
    assertEquals(10_000, updates.size());
    assertEquals(expected, counts);
  }

  @Test
  void judgesQuotesAgainstTheLastMinuteOfTheirOwnSymbol() throws Exception {
    var lines =
        flink(1)
            .fromData(
                "quote,A,0,1,5", // Nothing has been traded.
                "trade,A,0,10,100",
                "trade,B,1,99,100",
                "trade,A,30,14,300", // (10 x 100 + 14 x 300) / 400 = 13
                "quote,A,59,12,7",
                "quote,A,59,13.5,7",
                "quote,A,60,13.5,2", // The first trade has left the minute.
                "trade,A,60,16,100", // It takes the first trade's slot: 14.5
                "quote,A,61,14,1",
                "quote,A,200,1,5");

    var expected =
        List.of(
            new Bargain("A", 12, 13, 7 * Math.exp(1)),
            new Bargain("A", 13.5, 14, 2 * Math.exp(0.5)),
            new Bargain("A", 14, 14.5, Math.exp(0.5)));
    assertEquals(expected, results(BargainIndex.find(lines)));
  }

  @Test
  void givesEachTweetItsSentimentAndSpamProbability() throws Exception {
    // Word 10 has sentiment 5 and probability 0.11; word 89 has -4 and 0.9.
    var tweets =
        flink(2)
            .fromData(
                new Tweet(0, Words.get(10) + " " + Words.get(89) + " " + Words.get(89)),
                new Tweet(1, "unheard of"),
                new Tweet(2, ""));

    var verdicts = results(TweetAnalysis.analyse(tweets)).stream().sorted(comparingLong(Verdict::id)).toList();

    assertEquals(List.of(-3, 0, 0), verdicts.stream().map(Verdict::sentiment).toList());
    assertEquals(0.11 * 0.81 / (0.11 * 0.81 + 0.89 * 0.01), verdicts.get(0).spamProbability(), 1e-9);
    assertEquals(0.16 / (0.16 + 0.36), verdicts.get(1).spamProbability(), 1e-9);
    assertEquals(0.4, verdicts.get(2).spamProbability(), 1e-9);
  }

  @Test
  void reportsSpikesPlacesRepeatVisitsAndTotals() throws Exception {
    var clicks =
        flink(1)
            .fromData(
                new Click(0, 1, "/a", 1000),
                new Click(1, 15, "/a", 9000),
                new Click(2, 1, "/a", 4000),
                new Click(3, 16, "/b", 500),
                new Click(4, 1, "/b", 3300));

    var reports = results(ClickAnalysis.analyse(clicks)).stream().sorted(comparingLong(r -> r.visit().id())).toList();

    String here = Words.get(0);
    var expected =
        List.of(
            new Report(new Traffic(0, 1000, false), new Visit(0, 1, "/a", here, 1, false, 1)),
            new Report(new Traffic(1, 9000, false), new Visit(1, 15, "/a", here, 2, false, 2)),
            new Report(new Traffic(2, 1300, true), new Visit(2, 1, "/a", here, 3, true, 3)),
            new Report(new Traffic(3, 500, false), new Visit(3, 16, "/b", Words.get(16), 1, false, 1)),
            new Report(new Traffic(4, 1500, false), new Visit(4, 1, "/b", here, 4, false, 2)));
    assertEquals(expected, reports);
  }

  @Test
  void putsEachLaneInSlotsOfItsOwn() {
    var tweets = flink(1);
    TweetAnalysis.analyse(tweets.fromData(TweetAnalysis.tweet(0)));
    var clicks = flink(1);
    ClickAnalysis.analyse(clicks.fromData(ClickAnalysis.click(0)));

    assertEquals(
        "{default=[Source: Collection Source, join], sentiment=[sentiment], "
            + "spam=[Bayes' rule, split, word probability]}",
        stagesBySlotGroup(tweets));
    assertEquals(
        "{default=[Source: Collection Source, join], traffic=[spikes], "
            + "visits=[counts by place, place, repeat visits, totals by page]}",
        stagesBySlotGroup(clicks));
  }

  private static String stagesBySlotGroup(StreamExecutionEnvironment env) {
    var groups = new TreeMap<String, TreeSet<String>>();
    for (var node : env.getStreamGraph().getStreamNodes()) {
      groups.computeIfAbsent(node.getSlotSharingGroup(), group -> new TreeSet<>()).add(node.getOperatorName());
    }
    return groups.toString();
  }
}
