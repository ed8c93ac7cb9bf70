// -Xverify chooses whether an ill-typed class is refused. Under -Xverify:all the class library passes too.
// flags: -Xverify:all
// flags: -Xverify:remote
// flags: -Xverify:none
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;

public class VerifyOptions {
    public static void main(String[] args) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("IllTyped"), c -> c.withMethodBody(
                "narrow", MethodTypeDesc.of(CD_String, CD_Object), ClassFile.ACC_STATIC, b -> b.aload(0).areturn()));
        try {
            System.out.println(MethodHandles.lookup().ensureInitialized(MethodHandles.lookup().defineClass(bytes)));
        } catch (VerifyError e) {
            e.getMessage().lines().takeWhile(line -> !line.contains("Bytecode:")).forEach(System.out::println);
        }
    }
}
