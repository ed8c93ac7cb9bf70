"""The server workload, Tomcat with Jackson and H2: as a benchmark, and as a soak test."""

import random
import statistics
from dataclasses import dataclass, field

from perf import suite
from perf.compare import PEAK_RSS, Benchmark, Metric, Sample
from perf.jvm import BUILD, Jvm, RunError
from perf.server import Exchange, compact_json, serving

NAME = "tomcat"
JAVA_ARGUMENTS = (*suite.TOMCAT.java_options(), f"workloads.{suite.TOMCAT.java_class}", str(BUILD / "tomcat"))

FIRST_RESPONSE = Metric("first_response_ms", "first response", "ms")
FIRST_RATE = Metric("first_requests_per_second", "first rate", "req/s")
WARM_RATE = Metric("warm_requests_per_second", "warm rate", "req/s")
P99 = Metric("warm_p99_ms", "warm p99", "ms")
METRICS = (FIRST_RESPONSE, FIRST_RATE, WARM_RATE, P99, PEAK_RSS)

# Seconds of load: measured first, warming up, measured warm.
PHASES = {"small": (2, 10, 3), "large": (2, 48, 10)}

SOAK_HEAP = "-Xmx256m"
SOAK_SAMPLES = 40
SOAK_MINIMUM_SECONDS = 4
FLAT_GROWTH = 0.05

# The contents of the database, as workloads/Shop.java fills it.
PRODUCTS = 1000
CATEGORIES = 100
CARTS = 1000


def _price(product: int) -> int:
    return 100 + product * 37 % 900


def _product(product: int) -> dict[str, object]:
    return {"id": product, "name": f"Product {product}", "category": product % CATEGORIES, "price": _price(product)}


def _cart_exchange(cart: int, seeded: random.Random) -> Exchange:
    lines = [(seeded.randrange(PRODUCTS), seeded.randint(1, 9)) for _ in range(seeded.randint(1, 5))]
    request = {"id": cart, "lines": [{"product": product, "quantity": quantity} for product, quantity in lines]}
    total = sum(_price(product) * quantity for product, quantity in lines)
    receipt = {"cart": cart, "total": total, "products": [_product(product) for product, _ in lines]}
    return Exchange("PUT", "/cart", compact_json(request), compact_json(receipt))


def exchanges() -> list[Exchange]:
    """Look-ups, listings and writes in equal parts. The answers are worked out here, by no JVM."""
    seeded = random.Random(1)
    result = []
    for cart in range(CARTS):
        product = seeded.randrange(PRODUCTS)
        category = seeded.randrange(CATEGORIES)
        listing = [_product(member) for member in sorted(range(category, PRODUCTS, CATEGORIES), key=_price)]
        result += [
            Exchange("GET", f"/product?id={product}", "", compact_json(_product(product))),
            Exchange("GET", f"/category?id={category}", "", compact_json(listing)),
            _cart_exchange(cart, seeded),
        ]
    return result


def benchmark(size: str, timeout: float) -> Benchmark:
    def measure(command: list[str]) -> Sample:
        with serving(command, exchanges(), timeout) as server:
            first, _, warm = map(server.load, PHASES[size])
            server.stop()
        return Sample(
            {
                FIRST_RESPONSE.key: server.first_response_ms,
                FIRST_RATE.key: first.requests_per_second,
                WARM_RATE.key: warm.requests_per_second,
                P99.key: warm.p99_ms,
                PEAK_RSS.key: server.process.peak_rss_mib,
            }
        )

    return Benchmark(NAME, METRICS, JAVA_ARGUMENTS, measure)


@dataclass(frozen=True)
class SoakSample:
    seconds: int
    rss_mib: float
    requests: int
    p99_ms: float


@dataclass
class Soak:
    samples: list[SoakSample] = field(default_factory=list)
    second_half_growth: float | None = None
    flat: bool | None = None
    failure: str | None = None


def second_half_growth(samples: list[SoakSample]) -> float:
    """The rise of a straight line fitted to the second half's RSS, as a fraction of its mean."""
    half = [sample for sample in samples if sample.seconds >= samples[-1].seconds / 2]
    sizes = [sample.rss_mib for sample in half]
    slope = statistics.linear_regression([sample.seconds for sample in half], sizes).slope
    return slope * (half[-1].seconds - half[0].seconds) / statistics.mean(sizes)


def soak_command(jvm: Jvm) -> list[str]:
    """The heap limit comes first, so that the user's flags can replace it."""
    return Jvm(jvm.name, jvm.home, (SOAK_HEAP, *jvm.flags)).command(JAVA_ARGUMENTS)


def soak(jvm: Jvm, seconds: int, timeout: float) -> Soak:
    result = Soak()
    count = min(seconds, SOAK_SAMPLES)
    elapsed = 0
    try:
        with serving(soak_command(jvm), exchanges(), timeout) as server:
            for step in range(1, count + 1):
                end = seconds * step // count
                load = server.load(end - elapsed)
                elapsed = end
                sample = SoakSample(elapsed, server.process.rss_mib(), load.requests, load.p99_ms)
                result.samples.append(sample)
                print(
                    f"{elapsed:6} s  RSS {sample.rss_mib:6.1f} MiB  {load.requests_per_second:7.0f} req/s"
                    f"  p99 {load.p99_ms:6.1f} ms",
                    flush=True,
                )
            server.stop()
    except RunError as error:
        result.failure = str(error)
        return result
    result.second_half_growth = second_half_growth(result.samples)
    result.flat = result.second_half_growth <= FLAT_GROWTH
    print(f"{sum(sample.requests for sample in result.samples)} responses, all right")
    print(f"RSS over the second half: {result.second_half_growth:+.1%}, {'flat' if result.flat else 'not flat'}")
    if not result.flat:
        result.failure = f"RSS grew by more than {FLAT_GROWTH:.0%} over the second half"
    return result
