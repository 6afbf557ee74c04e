package io.varve.internal.storage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Fresh folders in the real HDFS and S3 servers that all tests of a JVM share. */
public final class TestStores {
    /** Set by {@code scripts/s3_server.py}, beside static credentials, a region and a loopback endpoint. */
    public static final String S3_VARIABLE = "VARVE_TEST_S3";

    private static MiniDFSCluster hdfs;

    private TestStores() {}

    public static String newS3Location() {
        return System.getenv(S3_VARIABLE) + "/" + UUID.randomUUID();
    }

    public static synchronized String newHdfsLocation() throws IOException {
        if (hdfs == null) {
            Configuration configuration = new Configuration();
            configuration.set("dfs.datanode.hostname", "127.0.0.1");
            Path folder = Files.createTempDirectory(
                    Files.createDirectories(Path.of("target").toAbsolutePath()), "hdfs-");
            hdfs = new MiniDFSCluster.Builder(configuration, folder.toFile()).build();
        }
        return "hdfs://127.0.0.1:" + hdfs.getNameNodePort() + "/" + UUID.randomUUID();
    }
}
