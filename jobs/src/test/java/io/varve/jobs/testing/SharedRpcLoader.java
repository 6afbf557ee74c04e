package io.varve.jobs.testing;

import io.varve.jobs.runtime.EmbeddedFlink;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.rpc.AddressResolution;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.runtime.rpc.RpcSystemLoader;
import org.apache.flink.runtime.rpc.pekko.PekkoRpcSystemLoader;

/**
 * Loads the classes of Flink's RPC once for all embedded clusters in this JVM. Otherwise each one unpacks a 20 MB jar
 * into a class loader of its own, which takes longer than most of the tests' jobs. Each cluster still starts and stops
 * its own RPC service.
 */
public final class SharedRpcLoader implements RpcSystemLoader {
    private static final RpcSystem PEKKO = new PekkoRpcSystemLoader().loadRpcSystem(EmbeddedFlink.settings());

    /** Flink takes the loader with the lowest number, and its own has 0. */
    @Override
    public int getLoadPriority() {
        return -1;
    }

    @Override
    public RpcSystem loadRpcSystem(Configuration settings) {
        return new NeverClosed();
    }

    private static final class NeverClosed implements RpcSystem {
        @Override
        public RpcServiceBuilder localServiceBuilder(Configuration settings) {
            return PEKKO.localServiceBuilder(settings);
        }

        @Override
        public RpcServiceBuilder remoteServiceBuilder(Configuration settings, String address, String ports) {
            return PEKKO.remoteServiceBuilder(settings, address, ports);
        }

        @Override
        public String getRpcUrl(
                String host, int port, String endpoint, AddressResolution resolution, Configuration settings)
                throws UnknownHostException {
            return PEKKO.getRpcUrl(host, port, endpoint, resolution, settings);
        }

        @Override
        public InetSocketAddress getInetSocketAddressFromRpcUrl(String url) throws Exception {
            return PEKKO.getInetSocketAddressFromRpcUrl(url);
        }

        @Override
        public long getMaximumMessageSizeInBytes(Configuration settings) {
            return PEKKO.getMaximumMessageSizeInBytes(settings);
        }
    }
}
