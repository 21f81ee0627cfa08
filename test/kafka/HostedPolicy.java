import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Imitates the limits of hosted clusters. A topic's name says whose apply. */
public class HostedPolicy implements CreateTopicPolicy {
  public void validate(RequestMetadata request) {
    request.configs().forEach((name, value) -> {
      if (isForbidden(request.topic(), name, value))
        throw new PolicyViolationException("This plan does not allow " + name + "=" + value);
    });
  }

  private static boolean isForbidden(String topic, String name, String value) {
    if (topic.startsWith("brief")) return name.equals("retention.ms") && value.equals("-1");
    if (topic.startsWith("msk"))
      return name.startsWith("segment.") || name.startsWith("unclean.") || name.equals("min.insync.replicas");
    if (!topic.startsWith("confluent")) return false;
    return switch (name) {
      case "segment.bytes" -> Long.parseLong(value) < 52_428_800;
      case "segment.ms" -> Long.parseLong(value) < 600_000;
      case "delete.retention.ms" -> Long.parseLong(value) > 60_566_400_000L;
      case "compression.type", "unclean.leader.election.enable" -> true;
      default -> false;
    };
  }

  public void configure(Map<String, ?> settings) {}

  public void close() {}
}
