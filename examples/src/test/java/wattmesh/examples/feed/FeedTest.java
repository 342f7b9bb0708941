package wattmesh.examples.feed;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class FeedTest {
  @Test
  void aNewRateKeepsWhatHasArrived() {
    var schedule = new Schedule(1000, 0, 100).withRate(10, 3000);

    assertEquals(200, schedule.offered(3000));
    assertEquals(250, schedule.offered(8000));
  }

  @Test
  void thePartitionsTogetherHoldEveryOfferedRecord() {
    for (long offered : new long[] {0, 1, 11, 12, 13, 1000}) {
      var partitions = LongStream.range(0, Partition.COUNT).mapToObj(Partition::new);
      assertEquals(offered, partitions.mapToLong(partition -> partition.pending(offered)).sum());
    }
    assertEquals(0, new Partition(500).pending(100));
  }

  @Test
  void onlyAPlainNumberSetsTheRate() throws Exception {
    List<Schedule> changes = new CopyOnWriteArrayList<>();
    try (var server = new RateServer(0, new Schedule(0, 0, 0), changes::add)) {
      for (String bad : List.of("", "fast", "-5", "NaN", "1e999", "9".repeat(100))) {
        assertEquals(400, ask(server, "PUT", bad).statusCode(), bad);
      }
      assertEquals(405, ask(server, "POST", "5").statusCode());
      assertEquals(200, ask(server, "PUT", "2500.5\n").statusCode());

      assertEquals(List.of(2500.5), changes.stream().map(Schedule::recordsPerSecond).toList());
      assertTrue(ask(server, "GET", "").body().startsWith("{\"rate\":2500.5,\"offered\":"));
    }
  }

  private static HttpResponse<String> ask(RateServer server, String method, String body) throws Exception {
    var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + server.port() + "/rate"));
    request.method(method, HttpRequest.BodyPublishers.ofString(body));
    return HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
