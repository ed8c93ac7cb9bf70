package workloads;

import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.sql.SQLException;

/** The shop's JSON interface. */
@SuppressWarnings("serial")
final class ShopServlet extends HttpServlet {
    private final ObjectMapper mapper = new ObjectMapper();
    private final Shop shop;

    ShopServlet(Shop shop) {
        this.shop = shop;
    }

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        Object answer;
        try {
            answer = switch (request.getMethod() + " " + request.getPathInfo()) {
                case "GET /product" -> shop.product(Integer.parseInt(request.getParameter("id")));
                case "GET /category" -> shop.category(Integer.parseInt(request.getParameter("id")));
                case "PUT /cart" -> shop.save(mapper.readValue(request.getInputStream(), Shop.Cart.class));
                default -> null;
            };
        } catch (SQLException failure) {
            throw new ServletException(failure);
        }
        if (answer == null) {
            response.sendError(HttpServletResponse.SC_NOT_FOUND);
            return;
        }
        response.setContentType("application/json");
        response.getOutputStream().write(mapper.writeValueAsBytes(answer));
    }
}
