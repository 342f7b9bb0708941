package wattmesh.examples;

import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/**
 * One lane adds up the sentiment of a tweet's words. The other splits the tweet, looks up each word's probability of
 * being spam, and combines them by Bayes' rule. Each lane has slots of its own, and the second does far more work.
 */
public final class TweetAnalysis {
  public record Tweet(long id, String text) {}

  public record Word(long id, int wordsInTweet, String text) {}

  public record Evidence(long id, int wordsInTweet, int wordsSeen, double logOdds) {
    Evidence and(Evidence more) {
      return new Evidence(id, wordsInTweet, wordsSeen + more.wordsSeen, logOdds + more.logOdds);
    }
  }

  public record Score(long id, double value) {}

  public record Verdict(long id, int sentiment, double spamProbability) {}

  private static final double UNKNOWN_WORD_SPAM = 0.4;
  private static final Map<String, Integer> SENTIMENT = new HashMap<>();
  private static final Map<String, Double> SPAM = new HashMap<>();

  // Made-up tables: a quarter of the words have a sentiment from -5 to 5, and half a probability from 0.01 to 0.99.
  static {
    for (int i = 0; i < Words.COUNT / 4; i++) SENTIMENT.put(Words.get(i), i % 11 - 5);
    for (int i = 0; i < Words.COUNT / 2; i++) SPAM.put(Words.get(i), (i % 99 + 1) / 100.0);
  }

  private TweetAnalysis() {}

  static Tweet tweet(long number) {
    var random = new SplittableRandom(number);
    return new Tweet(number, Words.sentence(random, random.nextInt(5, 21)));
  }

  static SingleOutputStreamOperator<Verdict> analyse(DataStream<Tweet> tweets) {
    var sentiments = tweets.map(TweetAnalysis::sentiment).name("sentiment").slotSharingGroup("sentiment");
    var spam =
        tweets
            .flatMap(TweetAnalysis::split, Types.POJO(Word.class))
            .name("split")
            .slotSharingGroup("spam")
            .map(TweetAnalysis::weigh)
            .name("word probability")
            .keyBy(Evidence::id, Types.LONG)
            .process(new BayesRule())
            .name("Bayes' rule");
    var join =
        new JoinById<>(
            Score.class, Score.class, (mood, junk) -> new Verdict(mood.id(), (int) mood.value(), junk.value()));
    return sentiments
        .connect(spam)
        .keyBy(Score::id, Score::id, Types.LONG)
        .process(join, Types.POJO(Verdict.class))
        .name("join")
        .slotSharingGroup("default");
  }

  private static Score sentiment(Tweet tweet) {
    int total = 0;
    for (String word : tweet.text().split(" ")) total += SENTIMENT.getOrDefault(word, 0);
    return new Score(tweet.id(), total);
  }

  private static void split(Tweet tweet, Collector<Word> out) {
    // The limit keeps empty words, so that even a blank tweet gives the join its result.
    String[] words = tweet.text().split(" ", -1);
    for (String word : words) out.collect(new Word(tweet.id(), words.length, word));
  }

  private static Evidence weigh(Word word) {
    double probability = SPAM.getOrDefault(word.text(), UNKNOWN_WORD_SPAM);
    return new Evidence(word.id(), word.wordsInTweet(), 1, Math.log(probability / (1 - probability)));
  }

  /** With independent words and even odds to start from, the words' odds multiply. */
  private static final class BayesRule extends KeyedProcessFunction<Long, Evidence, Score> {
    private transient ValueState<Evidence> gathered;

    @Override
    public void open(OpenContext context) {
      gathered = getRuntimeContext().getState(new ValueStateDescriptor<>("gathered", Evidence.class));
    }

    @Override
    public void processElement(Evidence word, Context context, Collector<Score> scores) throws Exception {
      Evidence earlier = gathered.value();
      Evidence all = earlier == null ? word : earlier.and(word);
      if (all.wordsSeen() < all.wordsInTweet()) {
        gathered.update(all);
        return;
      }
      gathered.clear();
      scores.collect(new Score(all.id(), 1 / (1 + Math.exp(-all.logOdds()))));
    }
  }

  public static void main(String[] args) throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment();
    var tweets = Options.of(args).feed(env, TweetAnalysis::tweet, Tweet.class);
    analyse(tweets).sinkTo(new DiscardingSink<>()).name("discard");
    env.execute("TweetAnalysis");
  }
}
