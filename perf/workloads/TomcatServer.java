package workloads;

import java.nio.file.Path;
import java.sql.SQLException;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;

/** Serves the shop on a free loopback port until it is terminated. The argument is Tomcat's work directory. */
public final class TomcatServer {
    private static final int THREADS = 16;

    private TomcatServer() {}

    public static void main(String[] arguments) throws LifecycleException, SQLException {
        Connector connector = new Connector();
        connector.setPort(0);
        connector.setThrowOnFailure(true);
        connector.setProperty("address", "127.0.0.1");
        connector.setProperty("maxThreads", String.valueOf(THREADS));
        connector.setProperty("maxKeepAliveRequests", "-1");

        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(Path.of(arguments[0]).toAbsolutePath().toString());
        tomcat.setConnector(connector);
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "shop", new ShopServlet(new Shop(THREADS)));
        context.addServletMappingDecoded("/*", "shop");
        tomcat.start();
        System.out.println("listening on http://127.0.0.1:" + connector.getLocalPort());
        tomcat.getServer().await();
    }
}
