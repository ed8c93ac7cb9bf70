package workloads;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.MultiTerms;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/** Stems and indexes documents in memory, then merges the segments. */
final class LuceneIndex implements Workload {
    static final String FIELD = "body";

    private final List<String> texts;

    LuceneIndex(Size size) {
        texts = texts(size.pick(700, 14_000));
    }

    static List<String> texts(int count) {
        Inputs inputs = new Inputs(2);
        return Stream.generate(() -> inputs.words(20 + inputs.below(160))).limit(count).toList();
    }

    /** Merges only neighbours, on the calling thread, so that document numbers follow the input. */
    static Directory index(List<String> texts, Analyzer analyzer) throws IOException {
        Directory directory = new ByteBuffersDirectory();
        IndexWriterConfig config = new IndexWriterConfig(analyzer)
                .setMaxBufferedDocs(texts.size() / 4)
                .setMergePolicy(new LogDocMergePolicy())
                .setMergeScheduler(new SerialMergeScheduler());
        try (IndexWriter writer = new IndexWriter(directory, config)) {
            for (String text : texts) {
                Document document = new Document();
                document.add(new TextField(FIELD, text, Field.Store.YES));
                writer.addDocument(document);
            }
            writer.forceMerge(1);
        }
        return directory;
    }

    @Override
    public void iterate(Checksum checksum) throws IOException {
        try (Analyzer analyzer = new EnglishAnalyzer();
                Directory directory = index(texts, analyzer);
                DirectoryReader reader = DirectoryReader.open(directory)) {
            TermsEnum terms = MultiTerms.getTerms(reader, FIELD).iterator();
            while (terms.next() != null) {
                checksum.add(terms.term().utf8ToString());
                checksum.add(terms.docFreq());
                checksum.add(terms.totalTermFreq());
            }
        }
    }
}
