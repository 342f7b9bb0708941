package wattmesh.examples;

import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** A made-up vocabulary. */
final class Words {
  static final int COUNT = 4096;

  private static final String[] SYLLABLES = "ba de fi go hu ka le mi no pu ra se ti vo wu za".split(" ");
  private static final String[] ALL = IntStream.range(0, COUNT).mapToObj(Words::spell).toArray(String[]::new);

  private Words() {}

  private static String spell(int index) {
    return SYLLABLES[index >> 8] + SYLLABLES[index >> 4 & 15] + SYLLABLES[index & 15];
  }

  static String get(int index) {
    return ALL[index];
  }

  static String sentence(SplittableRandom random, int length) {
    var sentence = new StringJoiner(" ");
    for (int i = 0; i < length; i++) sentence.add(ALL[random.nextInt(COUNT)]);
    return sentence.toString();
  }
}
