package workloads;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.h2.jdbcx.JdbcConnectionPool;

/**
 * Products and carts in an in-memory database. Rows are replaced but never added, so the data stays
 * bounded. An answer depends on its request alone, and perf/tomcat.py works out each one for itself.
 */
final class Shop {
    public record Product(int id, String name, int category, int price) {}

    public record Line(int product, int quantity) {}

    public record Cart(int id, List<Line> lines) {}

    public record Receipt(int cart, long total, List<Product> products) {}

    private static final String SCHEMA = """
            CREATE TABLE product(id INT PRIMARY KEY, name VARCHAR, category INT, price INT)
                AS SELECT x, 'Product ' || x, MOD(x, 100), 100 + MOD(x * 37, 900) FROM SYSTEM_RANGE(0, 999);
            CREATE INDEX ON product(category);
            CREATE TABLE cart(id INT PRIMARY KEY, total BIGINT, saves BIGINT)
                AS SELECT x, 0, 0 FROM SYSTEM_RANGE(0, 999)""";
    private static final String BY_ID = "SELECT * FROM product WHERE id = ?";
    private static final String BY_CATEGORY = "SELECT * FROM product WHERE category = ? ORDER BY price, id";

    private final JdbcConnectionPool pool =
            JdbcConnectionPool.create("jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=60000", "", "");

    Shop(int connections) throws SQLException {
        pool.setMaxConnections(connections);
        try (Connection connection = pool.getConnection(); Statement statement = connection.createStatement()) {
            statement.execute(SCHEMA);
        }
    }

    /** Gives null if there is no such product. */
    Product product(int id) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return select(connection, BY_ID, id).stream().findFirst().orElse(null);
        }
    }

    List<Product> category(int id) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return select(connection, BY_CATEGORY, id);
        }
    }

    /** Prices a cart and stores its total. Gives null if there is no such cart. */
    Receipt save(Cart cart) throws SQLException {
        try (Connection connection = pool.getConnection();
                PreparedStatement update =
                        connection.prepareStatement("UPDATE cart SET total = ?, saves = saves + 1 WHERE id = ?")) {
            connection.setAutoCommit(false);
            List<Product> products = new ArrayList<>();
            long total = 0;
            for (Line line : cart.lines()) {
                Product product = select(connection, BY_ID, line.product()).getFirst();
                products.add(product);
                total += (long) product.price() * line.quantity();
            }
            update.setLong(1, total);
            update.setInt(2, cart.id());
            int updated = update.executeUpdate();
            connection.commit();
            return updated == 1 ? new Receipt(cart.id(), total, products) : null;
        }
    }

    private static List<Product> select(Connection connection, String query, int key) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(query)) {
            statement.setInt(1, key);
            ResultSet rows = statement.executeQuery();
            List<Product> products = new ArrayList<>();
            while (rows.next()) {
                products.add(new Product(rows.getInt(1), rows.getString(2), rows.getInt(3), rows.getInt(4)));
            }
            return products;
        }
    }
}
