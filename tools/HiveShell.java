import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.Driver;
import org.apache.hadoop.hive.ql.processors.CommandProcessorResponse;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.codehaus.jackson.map.ObjectMapper;

/** Runs a statement for each line read, and prints a line of JSON: its rows, or why it failed. */
public class HiveShell {
  public static void main(String[] arguments) throws Exception {
    PrintStream replies = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);
    HiveConf settings = new HiveConf(SessionState.class);
    SessionState.start(settings);
    BufferedReader lines =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      replies.println(new ObjectMapper().writeValueAsString(run(settings, line)));
    }
    System.exit(0);
  }

  private static Object run(HiveConf settings, String statement) throws Exception {
    List<String> rows = new ArrayList<>();
    if (statement.startsWith("SET ")) {
      String[] setting = statement.substring(4).split("=", 2);
      settings.set(setting[0], setting[1]);
      return rows;
    }
    Driver driver = new Driver(settings);
    try {
      CommandProcessorResponse response = driver.run(statement);
      if (response.getResponseCode() != 0) return String.valueOf(response.getErrorMessage());
      while (driver.getResults(rows)) {}
      return rows;
    } catch (java.io.IOException error) {
      return error.toString();
    } finally {
      driver.close();
    }
  }
}
