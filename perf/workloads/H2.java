package workloads;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Fills an in-memory bank, runs transfers as transactions, and reports with joins and aggregates. */
final class H2 implements Workload {
    private static final String SCHEMA = """
            CREATE TABLE account(id INT PRIMARY KEY, owner VARCHAR, branch INT, balance DECIMAL(12, 2));
            CREATE TABLE transfer(id INT PRIMARY KEY, payer INT REFERENCES account, payee INT, amount INT);
            CREATE INDEX ON account(owner)""";
    private static final String[] REPORTS = {
        "SELECT branch, COUNT(*), SUM(balance), MAX(owner) FROM account GROUP BY branch ORDER BY branch",
        """
        SELECT a.branch, b.branch, SUM(amount) FROM transfer
        JOIN account a ON a.id = payer JOIN account b ON b.id = payee
        GROUP BY a.branch, b.branch ORDER BY 1, 2""",
        "SELECT id, RANK() OVER (PARTITION BY branch ORDER BY balance) FROM account WHERE owner LIKE 'ka%' ORDER BY id",
    };

    private final int accounts;
    private final int transfers;

    H2(Size size) {
        accounts = size.pick(2_000, 15_000);
        transfers = size.pick(3_500, 40_000);
    }

    @Override
    public void iterate(Checksum checksum) throws SQLException {
        Inputs inputs = new Inputs(1);
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:");
                Statement statement = connection.createStatement()) {
            statement.execute(SCHEMA);
            connection.setAutoCommit(false);
            openAccounts(connection, inputs);
            transfer(connection, inputs);
            for (String report : REPORTS) {
                addRows(statement.executeQuery(report), checksum);
            }
        }
    }

    private void openAccounts(Connection connection, Inputs inputs) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO account VALUES (?, ?, ?, 1000)")) {
            for (int id = 0; id < accounts; id++) {
                execute(insert, id, inputs.words(2), inputs.below(12));
            }
        }
        connection.commit();
    }

    private void transfer(Connection connection, Inputs inputs) throws SQLException {
        try (PreparedStatement credit =
                        connection.prepareStatement("UPDATE account SET balance = balance + ? WHERE id = ?");
                PreparedStatement log = connection.prepareStatement("INSERT INTO transfer VALUES (?, ?, ?, ?)")) {
            for (int id = 0; id < transfers; id++) {
                int payer = inputs.below(accounts);
                int payee = inputs.below(accounts);
                int amount = 1 + inputs.below(200);
                execute(credit, -amount, payer);
                execute(credit, amount, payee);
                execute(log, id, payer, payee, amount);
                if (inputs.below(20) == 0) {
                    connection.rollback();
                } else {
                    connection.commit();
                }
            }
        }
    }

    private static void execute(PreparedStatement statement, Object... parameters) throws SQLException {
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        statement.executeUpdate();
    }

    private static void addRows(ResultSet rows, Checksum checksum) throws SQLException {
        int columns = rows.getMetaData().getColumnCount();
        while (rows.next()) {
            for (int column = 1; column <= columns; column++) {
                checksum.add(rows.getString(column));
            }
        }
    }
}
