package wattmesh.examples.feed;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/** {@code GET /rate} tells the rate and the records offered so far; {@code PUT /rate} sets the rate. Loopback only. */
final class RateServer implements AutoCloseable {
  private static final int MAX_BODY_BYTES = 64;

  private final HttpServer server;
  private final Consumer<Schedule> onChange;
  private volatile Schedule schedule;

  RateServer(int port, Schedule first, Consumer<Schedule> onChange) throws IOException {
    this.schedule = first;
    this.onChange = onChange;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
    server.createContext("/rate", this::handle);
    server.start();
  }

  int port() {
    return server.getAddress().getPort();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      switch (exchange.getRequestMethod()) {
        case "GET" -> describe(exchange);
        case "PUT" -> change(exchange);
        default -> answer(exchange, 405, "{\"error\":\"Use GET or PUT.\"}");
      }
    }
  }

  private void change(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readNBytes(MAX_BODY_BYTES), UTF_8).strip();
    if (!body.matches("\\d{1,9}(\\.\\d+)?")) {
      answer(exchange, 400, "{\"error\":\"Send the records a second as a plain number below a billion.\"}");
      return;
    }
    schedule = schedule.withRate(Double.parseDouble(body), System.currentTimeMillis());
    onChange.accept(schedule);
    describe(exchange);
  }

  private void describe(HttpExchange exchange) throws IOException {
    long offered = schedule.offered(System.currentTimeMillis());
    answer(exchange, 200, "{\"rate\":" + schedule.recordsPerSecond() + ",\"offered\":" + offered + "}");
  }

  private static void answer(HttpExchange exchange, int status, String json) throws IOException {
    byte[] body = (json + "\n").getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
