package workloads;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.queryparser.classic.ParseException;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ScoreDoc;

/** Parses and runs boolean, phrase, prefix and fuzzy queries on one index from several threads. */
final class LuceneSearch implements Workload {
    private final Analyzer analyzer = new EnglishAnalyzer();
    private final IndexSearcher searcher;
    private final List<String> queries;

    LuceneSearch(Size size) throws IOException {
        List<String> texts = LuceneIndex.texts(size.pick(500, 4_000));
        searcher = new IndexSearcher(DirectoryReader.open(LuceneIndex.index(texts, analyzer)));
        searcher.setQueryCache(null); // A cache would carry answers from one iteration to the next.
        Inputs inputs = new Inputs(3);
        queries = Stream.generate(() -> query(inputs)).limit(size.pick(500, 8_000)).toList();
    }

    private static String query(Inputs inputs) {
        String form = inputs.oneOf("%s", "%s %s %s", "+%s +%s", "%s %s -%s", "\"%s %s\"~20", "%s* %s", "%s~1");
        return form.formatted(inputs.word(), inputs.word(), inputs.word());
    }

    @Override
    public void iterate(Checksum checksum) throws Exception {
        Parallel.forEach(queries, checksum, this::search);
    }

    private void search(String query, Checksum checksum) throws IOException, ParseException {
        ScoreDoc[] hits = searcher.search(new QueryParser(LuceneIndex.FIELD, analyzer).parse(query), 10).scoreDocs;
        for (ScoreDoc hit : hits) {
            checksum.add(hit.doc);
            checksum.add(Float.floatToIntBits(hit.score));
        }
        if (hits.length > 0) {
            checksum.add(searcher.doc(hits[0].doc).get(LuceneIndex.FIELD));
        }
    }
}
