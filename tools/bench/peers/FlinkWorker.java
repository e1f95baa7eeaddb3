import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Runs lines of Flink SQL on one cluster in this process, as worker.py describes. The arguments are
 * Flink's settings, as KEY=VALUE.
 */
public class FlinkWorker {
  public static void main(String[] arguments) {
    // Flink's threads would keep the process alive.
    try {
      serve(arguments);
      System.exit(0);
    } catch (Throwable error) {
      error.printStackTrace();
      System.exit(1);
    }
  }

  private static void serve(String[] arguments) throws Exception {
    Map<String, String> settings = new HashMap<>();
    for (String argument : arguments) {
      String[] pair = argument.split("=", 2);
      settings.put(pair[0], pair[1]);
    }
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(Configuration.fromMap(settings))
                .setNumSlotsPerTaskManager(Integer.parseInt(settings.get("parallelism.default")))
                .build());
    cluster.start();

    // By default each job would start a cluster of its own, and be timed with it.
    URI address = cluster.getRestAddress().get();
    settings.put("execution.target", "remote");
    settings.put("rest.port", String.valueOf(address.getPort()));
    TableEnvironment tables = TableEnvironment.create(Configuration.fromMap(settings));

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    System.out.println();
    for (String line; (line = input.readLine()) != null; System.out.println()) {
      JobClient job = tables.executeSql(line).getJobClient().orElse(null);
      if (job == null) continue;
      // The job's own client would poll, and notice the end up to two seconds late.
      cluster
          .requestJobResult(job.getJobID())
          .get()
          .toJobExecutionResult(FlinkWorker.class.getClassLoader());
    }
  }
}
